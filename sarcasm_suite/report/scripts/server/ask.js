// Trying one text, with or without a picture.
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.onerror = () => reject(new Error(`${file.name} can't be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

class AskForm {
  #picture = null;
  #latest = 0; // the number of the request whose answer is wanted

  constructor() {
    $("#ask").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#analyse();
    });
    $("#text").addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#analyse();
    });
    for (const example of document.querySelectorAll("[data-example]")) {
      example.addEventListener("click", () => {
        $("#text").value = example.dataset.example;
        this.setPicture(null);
        this.#analyse();
      });
    }
    $("#picture").addEventListener("change", ({ target }) => {
      this.setPicture(target.files[0]);
      target.value = "";
    });
    $("#remove-picture").addEventListener("click", () => {
      this.setPicture(null);
      $("#picture").focus();
    });
  }

  setPicture(file) {
    this.#picture = file;
    tell($("#remove-picture"), file ? `${file.name} ×` : "");
    $("#remove-picture").ariaLabel = `Remove the picture ${file?.name}`;
  }

  async #analyse() {
    const number = ++this.#latest;
    const alertOf = (message) => element("p", { className: "alert" }, message);
    const show = (...parts) => number === this.#latest && $("#answer").replaceChildren(...parts);
    const text = $("#text").value;
    if (!text.trim() && !this.#picture) return show(alertOf("Type a text first, or choose an example."));
    show(element("p", { className: "quiet" }, "Analysing…"));
    try {
      const picture = this.#picture ? await base64Of(this.#picture) : undefined;
      const { cards, warnings } = await requestJson("v1/analyse", "POST", { inputs: [{ text, picture }], cards: true });
      show(...cards.map(parseHtml), ...warnings.map(alertOf));
    } catch (error) {
      show(alertOf(error.message));
    }
  }
}
