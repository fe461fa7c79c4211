// Choosing a file, seeing how it will be read, and starting its analysis.
const ANOTHER_FILE = "Choose a file that has a column of text, such as reviews or messages.";

class UploadForm {
  #file = null;
  #columns = {}; // those that the user has chosen, by field
  #latest = 0; // the number of the preview that is wanted
  #selects = [...$("#column-choices").querySelectorAll("select")];

  // `takePicture` is given a file that turns out to be a picture, and `started` the name of a new table.
  constructor(takePicture, started) {
    Object.assign(this, { takePicture, started });
    $("#file").addEventListener("change", ({ target }) => {
      if (target.files.length) this.#choose(target.files[0]);
      target.value = "";
    });
    $("#example-table").addEventListener("click", () => this.#chooseExample());
    this.#listenForDrops();
    for (const select of this.#selects) select.addEventListener("change", () => this.#chooseColumn(select));
    for (const control of [$("#turns"), $("#encoding")]) control.addEventListener("change", () => this.#preview());
    $("#skip").addEventListener("change", () => ($("#start-analysis").disabled = !$("#skip").checked));
    $("#cancel-upload").addEventListener("click", () => {
      this.#close();
      $("#file").focus();
    });
    $("#upload").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#start();
    });
  }

  // A file may be dropped anywhere, or the browser would leave the page to show it.
  #listenForDrops() {
    const hasFile = (event) => event.dataTransfer.types.includes("Files");
    document.addEventListener("dragover", (event) => {
      if (!hasFile(event)) return;
      event.preventDefault();
      document.body.classList.add("dragging");
    });
    document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
    document.addEventListener("drop", (event) => {
      if (!hasFile(event)) return;
      event.preventDefault();
      document.body.classList.remove("dragging");
      location.hash = "start";
      this.#choose(event.dataTransfer.files[0]);
    });
  }

  async #chooseExample() {
    try {
      this.#choose(new File([await (await request("example-reviews.csv")).blob()], "example-reviews.csv"));
    } catch (error) {
      tell($("#file-fault"), error.message);
    }
  }

  async #choose(file) {
    this.#close();
    if (file.type.startsWith("image/")) {
      this.takePicture(file);
      return tell($("#file-fault"), `${file.name} is a picture, so it is now under “Try a text”. Type the post's words there, and choose Analyse.`);
    }
    if (/^(video|audio)\//.test(file.type)) {
      return tell($("#file-fault"), `This page doesn't take video or sound. Choose the subtitles of ${file.name}, or run “sarcasm explain-and-classify” on it in a terminal.`);
    }
    if (file.size === 0) return tell($("#file-fault"), `${file.name} is empty. ${ANOTHER_FILE}`);
    this.#file = file;
    $("#upload-title").textContent = file.name;
    await this.#preview();
    if (this.#file !== file) return;
    $("#upload").hidden = false;
    if (document.activeElement !== $("#text")) $("#upload-title").focus();
    $("#upload").scrollIntoView({ block: "nearest" });
  }

  #close() {
    this.#file = null;
    this.#columns = {};
    this.#latest++;
    $("#upload").reset();
    $("#upload").hidden = true;
    tell($("#file-fault"));
  }

  // A column can be read as only one thing.
  #chooseColumn({ name, value }) {
    const others = Object.entries(this.#columns).filter(([field, column]) => field !== name && column !== value);
    this.#columns = Object.fromEntries(value ? [...others, [name, value]] : others);
    return this.#preview();
  }

  #query(more = {}) {
    const columns = Object.entries(this.#columns).map(([field, name]) => `${field}=${name}`).join(",");
    const options = { name: this.#file.name, columns, encoding: $("#encoding").value.trim(), turns: $("#turns").value };
    return new URLSearchParams({ ...Object.fromEntries(Object.entries(options).filter(([, value]) => value)), ...more });
  }

  async #preview() {
    const number = ++this.#latest;
    $("#start-analysis").disabled = true;
    const unread = (error) => ({ header: [], rows: [], columns: {}, broken: [], fault: error.message, isUnanswered: !error.status });
    const preview = await requestJson(`v1/preview?${this.#query()}`, "POST", this.#file).catch(unread);
    if (number !== this.#latest) return;
    const { header, columns, broken, suggested } = preview;
    if (suggested && !this.#columns.text) return this.#chooseColumn({ name: "text", value: suggested });
    $("#column-choices").hidden = !header.length || "turns" in columns;
    for (const select of this.#selects) {
      const isFound = select.name in columns && !(select.name in this.#columns);
      const none = isFound ? [] : [["", select.name === "text" ? "Choose a column" : "None"]];
      fillSelect(select, [...none, ...header.map((name) => [name, name])]);
      select.value = columns[select.name] ?? this.#columns[select.name] ?? "";
    }
    this.#drawRows(preview);
    tell($("#reading"), [preview.read, ...(preview.warnings ?? [])].filter(Boolean).join(" "));
    tell($("#upload-fault"), this.#faultOf(preview));
    $("#skipping").hidden = !broken.length;
    $("#upload-options").open ||= /Encoding/.test(preview.fault);
    $("#start-analysis").disabled = Boolean(preview.fault) || (broken.length > 0 && !$("#skip").checked);
  }

  #faultOf({ fault, header, broken, broken_count: brokenCount, isUnanswered }) {
    if (fault) return header.length || isUnanswered ? fault : `${fault}\n${ANOTHER_FILE}`;
    if (!broken.length) return "";
    const remedy = "Mend the file and choose it again, or skip these rows. They then come back without an answer.";
    return [`${counted(brokenCount, "row")} can't be read:`, ...broken, brokenCount > broken.length && "…", remedy].filter(Boolean).join("\n");
  }

  #drawRows({ header, rows, columns }) {
    const isChosen = (index) => Object.values(columns).includes(header[index]);
    const line = (tag, cells) => element("tr", {}, ...cells.map((cell, index) => element(tag, { className: isChosen(index) ? "chosen" : "" }, cell)));
    $("#preview").hidden = !rows.length;
    $("#preview").replaceChildren(element("table", {}, header.length ? line("th", header) : "", ...rows.map((cells) => line("td", cells))));
  }

  async #start() {
    $("#start-analysis").disabled = true;
    const file = this.#file;
    try {
      const query = this.#query({ skip_invalid: $("#skip").checked, themes: $("#with-themes").checked });
      const { name } = await requestJson(`v1/tables?${query}`, "POST", file);
      if (this.#file === file) this.#close();
      this.started(name);
    } catch (error) {
      tell($("#upload-fault"), error.message);
      $("#start-analysis").disabled = false;
    }
  }
}
