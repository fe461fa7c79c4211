// The first screen's list of tables, which follows those that are being analysed.
function stateInWords({ ready, error, done, total }) {
  if (ready) return "Ready";
  return error ?? `Analysing: ${thousands(done)} of ${counted(total, "row")}`;
}

class TableList {
  #timer;
  #items = new Map(); // by name; they are kept, so that an update doesn't take the focus

  async refresh() {
    clearTimeout(this.#timer);
    try {
      const tables = await requestJson("v1/tables");
      tell($("#stored-fault"));
      this.#draw(tables);
      const isBusy = tables.some((table) => !table.ready && !table.error);
      if (isBusy && !$("#start").hidden) this.#timer = setTimeout(() => this.refresh(), POLL_MILLISECONDS);
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error) {
    $("#stored").hidden = false;
    tell($("#stored-fault"), error.message);
  }

  #draw(tables) {
    $("#stored").hidden = !tables.length;
    for (const [name, item] of this.#items) {
      if (tables.some((table) => table.name === name)) continue;
      item.remove();
      this.#items.delete(name);
    }
    for (const table of tables) {
      if (!this.#items.has(table.name)) this.#items.set(table.name, $("#stored ul").appendChild(this.#item(table)));
      this.#items.get(table.name).querySelector(".quiet").textContent = stateInWords(table);
    }
  }

  #item({ name, is_upload: isUpload }) {
    const remove = isUpload && button("Delete", () => this.#delete(name), { className: "link", ariaLabel: `Delete ${name}` });
    return element("li", {}, element("a", { href: tableLink(name) }, name), element("span", { className: "quiet" }), remove);
  }

  async #delete(name) {
    if (!confirm(`Delete ${name}, with its results and your decisions on it? This can't be undone.`)) return;
    try {
      await request(tablePath(name), "DELETE");
    } catch (error) {
      return this.#fail(error);
    }
    await this.refresh();
    ($("#stored").hidden ? $("#file") : $("#stored-title")).focus();
  }
}
