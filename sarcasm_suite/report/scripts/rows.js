// The list of cards. Only a stretch of it is drawn, which grows as its end is reached.
const PAGE = 50;

class RowList {
  rows = [];
  current = null;
  decorate = () => {}; // given each card as it is drawn, and its row
  #cards = new Map(); // by row
  #first = 0;
  #end = 0;

  constructor() {
    $("#later").addEventListener("click", () => this.#extend());
    $("#earlier").addEventListener("click", () => {
      const top = this.rows[this.#first];
      this.#draw(Math.max(this.#first - PAGE, 0), this.#end);
      this.#scrollTo(top, "start");
    });
    const nearTheEnd = ([entry]) => entry.isIntersecting && this.#extend();
    new IntersectionObserver(nearTheEnd, { rootMargin: "400px" }).observe($("#later"));
  }

  show(table, rows) {
    Object.assign(this, { table, rows, current: null });
    this.chats = grouped(table.everyRow.filter((row) => row.facts.chat), (row) => row.facts.chat);
    this.#draw(0, PAGE);
  }

  cardOf(row) {
    return this.#cards.get(row);
  }

  // Draw a row's card anew, since it has changed.
  redraw(row) {
    const old = this.cardOf(row);
    if (!old) return;
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(this.#card(this.rows.indexOf(row)));
    if (hadFocus) this.cardOf(row).focus({ preventScroll: true });
  }

  // Make a row the current one. `scroll` is where in the window it should then be, if it should move.
  select(row, scroll) {
    const index = this.rows.indexOf(row);
    if (index < 0) return;
    if (index === this.#end) this.#extend();
    if (!this.cardOf(row)) this.#draw(index - (index % PAGE), index - (index % PAGE) + PAGE);
    this.cardOf(this.current)?.classList.remove("current");
    this.current = row;
    this.cardOf(row).classList.add("current");
    if (scroll) this.#scrollTo(row, scroll);
  }

  #scrollTo(row, block) {
    $("#rows").style.setProperty("--covered", `${coveredHeight()}px`);
    this.cardOf(row).scrollIntoView({ block });
  }

  #draw(first, end) {
    this.#cards.clear();
    this.#first = this.#end = first;
    $("#rows").replaceChildren(...(this.rows.length ? [] : [element("p", { className: "nothing" }, "No row matches.")]));
    $("#earlier").hidden = first === 0;
    this.#extend(end - first);
  }

  #extend(number = PAGE) {
    const end = Math.min(this.#end + number, this.rows.length);
    for (let index = this.#end; index < end; index++) {
      const { chat } = this.rows[index].facts;
      const opensChat = chat && (index === this.#first || chat !== this.rows[index - 1].facts.chat);
      if (opensChat && this.chats.size > 1) $("#rows").append(this.#chatHeading(chat));
      $("#rows").append(this.#card(index));
    }
    this.#end = end;
    $("#later").hidden = end === this.rows.length;
  }

  #card(index) {
    const row = this.rows[index];
    const { chat, speaker, before } = row.facts;
    const above = index > this.#first ? this.rows[index - 1].facts : null;
    const card = parseHtml(row.card);
    card.classList.toggle("turn", Boolean(chat));
    card.classList.toggle("answering", Boolean(chat) && speaker !== this.chats.get(chat)[0].facts.speaker);
    card.classList.toggle("follows", Boolean(above && before && above.chat === chat && above.text.startsWith(before) && !row.facts.context));
    card.classList.toggle("current", row === this.current);
    this.decorate(card, row);
    this.#cards.set(row, card);
    return card;
  }

  #chatHeading(chat) {
    const rate = this.table.subject && this.table.rate(this.chats.get(chat));
    const count = rate && element("span", {}, ` ${thousands(rate.hits)} of ${counted(rate.total, "turn")} ${this.table.subject.name}`);
    return element("h3", { className: "chat" }, `Chat ${chat}`, count);
  }
}
