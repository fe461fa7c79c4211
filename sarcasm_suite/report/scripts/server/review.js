// Deciding on rows, by button or by key. The page moves on only once a decision is saved.
const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

class Review {
  #waiting = []; // what the reviewer has asked for and isn't done yet, in order
  #decided = []; // the rows that "u" goes back through
  #isEditorDue = false;
  #actions = {
    y: { label: "Sarcastic", act: (row) => this.#decide(row, { labels: { sarcasm: row.editable.yes } }) },
    n: { label: "Sincere", act: (row) => this.#decide(row, { labels: { sarcasm: row.editable.no } }) },
    Enter: { label: "Right as it is", act: (row) => this.#decide(row, {}) },
    e: { label: "Edit", act: (row) => this.#edit(row) },
    u: { label: "Undo", act: (row) => this.#undo(row) },
  };

  // `reload` loads the table again.
  constructor(results, reload) {
    Object.assign(this, { results, reload, list: results.list });
    this.list.decorate = (card, row) => this.#decorate(card, row);
    results.onShow = () => this.list.select(this.list.rows[0]);
    document.addEventListener("keydown", (event) => this.#onKey(event));
    window.addEventListener("beforeunload", (event) => this.#waiting.length && event.preventDefault());
  }

  open(name) {
    this.name = name;
    this.#decided = [];
    this.#showProgress();
  }

  goTo(row) {
    if (!this.list.rows.includes(row)) return;
    this.list.select(row, "nearest");
    this.list.cardOf(row).focus({ preventScroll: true });
  }

  #showProgress() {
    const rows = this.results.table.rows.filter((row) => row.editable);
    $("#progress").textContent = `${thousands(rows.filter((row) => row.facts.reviewed).length)} of ${thousands(rows.length)} reviewed`;
  }

  #offers(row, key) {
    if (!row?.editable) return false;
    if (key === "y" || key === "n") return row.editable.yes !== null;
    if (key === "Enter") return !row.facts.unjudged;
    return key !== "u" || row.facts.reviewed;
  }

  #decorate(card, row) {
    card.tabIndex = -1;
    card.addEventListener("focusin", () => this.list.select(row));
    const buttons = Object.entries(this.#actions)
      .filter(([key]) => this.#offers(row, key))
      .map(([key, { label, act }]) => {
        const made = button(label, () => this.#inTurn(() => act(row)), { ariaKeyShortcuts: key });
        made.append(element("kbd", { ariaHidden: true }, key));
        return made;
      });
    const hint = element("span", { className: "quiet" }, "j and k move down and up");
    if (buttons.length) card.append(element("div", { className: "actions decide" }, ...buttons, hint));
    card.append(element("p", { className: "alert", role: "alert", hidden: !row.failure }, row.failure));
  }

  #onKey(event) {
    const { key, target } = event;
    if ($("#table").hidden || $("#results").hidden || $("#download").open || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape" && target.matches("#controls select")) return target.blur();
    const isTyping = target.closest("input, textarea, select, form") || (key === "Enter" && target.closest("button, a, summary"));
    const isScrolling = key.startsWith("Arrow") && !target.closest("#rows");
    if (isTyping || isScrolling || !(Object.hasOwn(STEPS, key) || Object.hasOwn(this.#actions, key))) return;
    event.preventDefault();
    if (this.#isEditorDue) return; // these letters were meant for the editor
    this.#isEditorDue = key === "e";
    this.#inTurn(() => this.#press(key));
  }

  #press(key) {
    const { rows, current } = this.list;
    if (key === "e") this.#isEditorDue = false;
    if (!current) return;
    // No key decides on a row that the reviewer can't see. It goes to one that they can.
    if (!this.#isInSight(current)) return this.goTo(rows.find((row) => this.#isInSight(row)) ?? current);
    if (Object.hasOwn(STEPS, key)) return this.goTo(rows[rows.indexOf(current) + STEPS[key]]);
    const row = key === "u" ? (this.#decided.at(-1) ?? current) : current;
    if (this.#offers(row, key)) return this.#actions[key].act(row);
  }

  #isInSight(row) {
    const box = this.list.cardOf(row)?.getBoundingClientRect();
    const margin = 40; // less of a card than this can't be read
    return Boolean(box) && box.bottom > coveredHeight() + margin && box.top < window.innerHeight - margin;
  }

  // Keys that are pressed during a save wait for it, and are dropped if it fails.
  async #inTurn(action) {
    if (this.#waiting.push(action) > 1) return;
    try {
      while (this.#waiting.length && (await this.#waiting[0]()) !== false) this.#waiting.shift();
    } finally {
      this.#waiting = [];
      this.#isEditorDue = false;
    }
  }

  async #decide(row, decision) {
    if (!(await this.#save(row, decision))) return false;
    this.#decided.push(row);
    const { rows } = this.list;
    if (rows.includes(row)) this.#moveOn(rows[rows.indexOf(row) + 1] ?? row);
  }

  async #undo(row) {
    if (!(await this.#save(row, { reviewed: false }))) return false;
    if (this.#decided.includes(row)) this.#decided.splice(this.#decided.lastIndexOf(row), 1);
    this.#moveOn(row);
  }

  // The reviewer may have begun to type in the search box meanwhile, and must keep the focus.
  #moveOn(row) {
    if (document.activeElement.matches("input, textarea, select")) this.list.select(row);
    else this.goTo(row);
  }

  #edit(row) {
    const card = this.list.cardOf(row);
    const cancel = () => {
      this.list.redraw(row);
      this.goTo(row);
    };
    card.querySelector(".decide")?.replaceWith(editorFor(row, (decision) => this.#inTurn(() => this.#decide(row, decision)), cancel));
    card.querySelector("[name=explanation]").focus();
    this.list.select(row, "nearest");
  }

  // Return whether the decision was saved. If it wasn't, its card says so until one is.
  async #save(row, decision) {
    const query = new URLSearchParams({ id: row.facts.id, version: row.version });
    try {
      const saved = await requestJson(tablePath(this.name, `/rows/${row.position}?${query}`), "PATCH", decision);
      Object.assign(row, saved, { failure: "", searched: undefined });
    } catch (error) {
      await this.#fail(row, error);
      return false;
    }
    this.list.redraw(row);
    this.#showProgress();
    this.results.recount();
    return true;
  }

  async #fail(row, error) {
    const message = /saved/.test(error.message) ? error.message : `Not saved. ${error.message}`;
    if (error.status === 409) {
      await this.reload();
      row = this.results.table.rows.find((own) => own.facts.id === row.facts.id);
    }
    if (!this.list.rows.includes(row)) {
      tell($("#message"), message);
      return $("#message").scrollIntoView({ block: "nearest" });
    }
    row.failure = message;
    this.list.select(row);
    tell(this.list.cardOf(row).querySelector(".alert"), message);
    this.list.select(row, "nearest");
  }
}
