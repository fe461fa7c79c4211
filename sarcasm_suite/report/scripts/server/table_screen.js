// One table's screen: its progress while it is analysed, and then its results.
class TableScreen {
  name = null;
  #results = new Results();
  #review = new Review(this.#results, () => this.#load());
  #timer;

  constructor() {
    new DownloadDialog(this.#results, () => this.name);
    $("#find-themes").addEventListener("click", () => this.#findThemes());
    $("#start-review").addEventListener("click", () => {
      if (this.#results.filters.orders.has("certainty")) this.#results.change({ order: "certainty" }, { goToRows: true });
      this.#review.goTo(this.#results.list.rows[0]);
    });
  }

  open(name) {
    this.close();
    this.name = name;
    $("#table h1").textContent = name;
    for (const part of ["#results", "#table-actions", "#waiting", "#message"]) $(part).hidden = true;
    this.#load();
  }

  close() {
    this.name = null;
    clearTimeout(this.#timer);
    $("#download").close();
  }

  async #load() {
    const { name } = this;
    try {
      const table = (await requestJson("v1/tables")).find((each) => each.name === name);
      const content = table?.ready && (await requestJson(tablePath(name)));
      if (name !== this.name) return;
      if (!table || table.error) throw new Error(table?.error ?? `There is no table ${name}. “Texts and tables” lists those that there are.`);
      if (content) this.#show(table, content);
      else this.#wait(table);
    } catch (error) {
      $("#waiting").hidden = true;
      tell($("#message"), error.message);
    }
  }

  #wait(table) {
    $("#waiting").hidden = false;
    $("#waiting label").textContent = stateInWords(table);
    Object.assign($("#analysed"), { max: table.total || 1, value: table.done });
    this.#timer = setTimeout(() => this.#load(), POLL_MILLISECONDS);
  }

  // A file that was opened for review starts with the rows that most need it.
  #show(table, { rows, about, warnings }) {
    $("#waiting").hidden = true;
    $("#results").hidden = $("#table-actions").hidden = false;
    tell($("#message"), warnings.join("\n"));
    $("#about").replaceChildren(parseHtml(about));
    $("#find-themes").hidden = rows.some((row) => row.facts.theme) || !rows.some((row) => row.facts.sarcastic);
    this.#results.load(rows, table.is_upload ? {} : { order: "certainty" });
    this.#review.open(table.name);
  }

  async #findThemes() {
    const { name } = this;
    Object.assign($("#find-themes"), { disabled: true, textContent: "Finding themes…" });
    try {
      const { themes } = await requestJson(tablePath(name, "/themes"), "POST");
      if (name === this.name) await this.#load();
      if (!themes.length) tell($("#message"), "No themes were found. One takes three sarcastic rows that mock the same thing.");
    } catch (error) {
      tell($("#message"), error.message);
    }
    Object.assign($("#find-themes"), { disabled: false, textContent: "Find themes" });
  }
}
