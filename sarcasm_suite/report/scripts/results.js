// One table on the page: its summary, its controls and its rows, kept in step.
class Results {
  list = new RowList();
  onShow = () => {}; // called when other rows are shown
  #summary = new Summary((changes, options) => this.change(changes, options));
  #controls = new Controls((changes) => this.change(changes));

  // The filters come back from the browser's history, if this is a return to the page.
  load(rows, defaults = {}) {
    this.table = new Table(rows);
    this.filters = new Filters(this.table, history.state?.filters ?? defaults);
    this.#summary.draw(this.table, this.filters);
    this.#controls.draw(this.table, this.filters);
    this.#showRows();
    setTimeout(() => this.table.rows.forEach(searchedText), 100); // so that the first search needn't wait for it
  }

  // Count again, since a row has changed. The list stays as it is, so that nothing moves under a reviewer.
  recount() {
    this.#summary.draw(this.table, this.filters);
  }

  change(changes, { goToRows = false } = {}) {
    Object.assign(this.filters.state, changes);
    this.#showRows();
    const top = $("#list").getBoundingClientRect().top - (coveredHeight() && ($("#episode")?.offsetHeight ?? 0));
    if (goToRows || top < 0) window.scrollBy(0, top - 8);
    if (goToRows) $("#list-title").focus({ preventScroll: true });
    history.replaceState({ filters: this.filters.state }, "");
  }

  #showRows() {
    const matching = this.filters.matching();
    this.list.show(this.table, matching);
    this.#controls.show(matching.length);
    this.#summary.markChosen();
    this.onShow();
  }
}
