// Downloading a table: all of it, or the rows that are shown, in their order.
class DownloadDialog {
  #form = $("#download form");

  // `tableName` gives the name of the table that is open.
  constructor(results, tableName) {
    Object.assign(this, { results, tableName });
    for (const opener of document.querySelectorAll(".opens-download")) opener.addEventListener("click", () => this.#open());
    $("#cancel-download").addEventListener("click", () => $("#download").close());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
  }

  #open() {
    const [shown, all] = [this.results.list.rows, this.results.table.rows];
    const isFiltered = shown.length < all.length;
    const differs = shown.length > 0 && (isFiltered || shown.some((row, index) => row !== all[index]));
    const [shownLabel, allLabel] = $("#download-rows").querySelectorAll("span");
    shownLabel.textContent = `The ${counted(shown.length, "row")} shown, in this order`;
    allLabel.textContent = `All ${counted(all.length, "row")}, in the file's order`;
    shownLabel.parentElement.hidden = !differs;
    this.#form.elements.rows.value = differs && isFiltered ? "shown" : "all";
    tell($("#download-fault"));
    $("#download").showModal();
  }

  async #save() {
    const { format, rows } = Object.fromEntries(new FormData(this.#form));
    const path = tablePath(this.tableName(), `/download?format=${format}`);
    const shown = { rows: this.results.list.rows.map((row) => [row.position, row.facts.id]) };
    const submit = this.#form.querySelector(".primary");
    submit.disabled = true;
    try {
      const response = await (rows === "shown" ? request(path, "POST", shown) : request(path));
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: this.tableName().replace(/[^.]*$/, format) }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      $("#download").close();
    } catch (error) {
      tell($("#download-fault"), error.message);
    }
    submit.disabled = false;
  }
}
