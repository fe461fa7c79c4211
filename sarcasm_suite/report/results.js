// A summary of results, and their cards filtered and sorted, a page at a time.
// A row is {card, facts}. Users' text goes into the page only as text.
const PAGE = 50;
const MOST_LISTED = 12;
const $ = (selector) => document.querySelector(selector);
const collator = new Intl.Collator(undefined, { numeric: true });
const percent = (part, whole) => `${Math.round((100 * part) / whole)} %`;
const distinct = (values) => [...new Set(values)];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, line("th", header), ...rows.map((row) => line("td", row)));
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function fill(select, names) {
  select.replaceChildren(...names.map((name) => element("option", {}, name)));
  select.hidden = names.length < 2;
}

function compare(a, b) {
  const difference = a - b;
  return Number.isNaN(difference) ? collator.compare(a, b) : difference;
}

// Rows that lack the value come last, whichever way the rest go.
function by(value, sign) {
  const lacks = (row) => (value(row.facts) ?? "") === "";
  return (a, b) => lacks(a) - lacks(b) || (lacks(a) ? 0 : sign * compare(value(a.facts), value(b.facts)));
}

class Results {
  rows = [];
  matching = [];
  first = 0;
  draw = (row) => row.card.cloneNode(true);

  constructor() {
    for (const id of ["#search", "#label", "#low", "#high", "#order"]) $(id).addEventListener("input", () => this.filter());
    $("#back").addEventListener("click", () => this.turn(-1));
    $("#next").addEventListener("click", () => this.turn(1));
  }

  load(rows, order) {
    this.rows = rows;
    const keys = (part) => distinct(rows.flatMap((row) => Object.keys(row.facts[part])));
    [this.tasks, this.scored, this.columns] = ["labels", "chances", "columns"].map(keys);
    this.task = this.tasks.includes("sarcasm") ? "sarcasm" : this.tasks[0];
    this.labels = new Map([["Any label", { keeps: () => true }]]);
    for (const task of this.tasks) {
      const found = this.counts(task).map(([name]) => name);
      const names = found.every((name) => ["yes", "no"].includes(name)) ? ["yes", "no"] : found;
      for (const name of names) this.labels.set(`${task}: ${name}`, { task, keeps: (f) => f.labels[task] === name });
    }
    if (order || rows.some((row) => row.facts.reviewed)) {
      this.labels.set("Reviewed", { keeps: (f) => f.reviewed }).set("Not reviewed", { keeps: (f) => !f.reviewed });
    }
    this.orders = new Map([["In order", () => 0]]);
    const certain = by((f) => f.certainty, 1);
    if (this.scored.length) this.orders.set("Least certain first", (a, b) => !!a.facts.reviewed - !!b.facts.reviewed || certain(a, b));
    const values = [
      ...this.scored.map((task) => [`${task} probability`, (f) => f.chances[task]]),
      ...this.columns.map((name) => [name, (f) => f.columns[name]]),
    ];
    for (const [name, value] of values) this.orders.set(`${name} ↓`, by(value, -1)).set(`${name} ↑`, by(value, 1));
    fill($("#label"), [...this.labels.keys()]);
    fill($("#order"), [...this.orders.keys()]);
    if (this.orders.has(order)) $("#order").value = order;
    this.summarise();
    this.filter();
  }

  counts(task) {
    return tally(this.rows.map((row) => row.facts.labels[task]).filter((name) => name !== undefined));
  }

  summarise() {
    const total = this.rows.length;
    const labelled = this.tasks.flatMap((task) => {
      const counts = this.counts(task);
      const yes = counts.every(([name]) => ["yes", "no"].includes(name)) && [["yes", new Map(counts).get("yes") ?? 0]];
      return (yes || counts.slice(0, 7)).map(([name, n]) => [`${task}: ${name}`, n, percent(n, total)]);
    });
    const targets = tally(this.rows.flatMap((row) => distinct(row.facts.targets.map((words) => words.toLowerCase()))));
    const parts = [
      labelled.length && table([`${total.toLocaleString("en")} records`, "count", "share"], labelled),
      this.task && this.columns.length && this.rates(),
      targets.length && table(["commonest targets", "count"], targets.slice(0, 8)),
    ];
    $("#summary").replaceChildren(...(total > 1 ? parts.filter(Boolean) : []));
  }

  // The share of the main task's "yes", or of its commonest class, for each value of a chosen column.
  rates() {
    const names = this.counts(this.task).map(([name]) => name);
    const wanted = names.includes("yes") || names.includes("no") ? "yes" : names[0];
    const groups = (column) => tally(this.rows.map((row) => row.facts.columns[column] ?? "(blank)"));
    this.column = this.columns.includes(this.column)
      ? this.column
      : (this.columns.find((name) => groups(name).length > 1 && groups(name).length <= MOST_LISTED) ?? this.columns[0]);
    const choice = element("select", { id: "by", ariaLabel: "Rates by" }, ...this.columns.map((name) => element("option", { value: name }, name)));
    choice.value = this.column;
    choice.addEventListener("input", () => {
      this.column = choice.value;
      this.summarise();
    });
    const hits = new Map(tally(this.rows.filter((row) => row.facts.labels[this.task] === wanted).map((row) => row.facts.columns[this.column] ?? "(blank)")));
    const all = groups(this.column);
    const shown = all.slice(0, MOST_LISTED).sort((a, b) => compare(a[0], b[0]));
    const rows = shown.map(([value, n]) => [value.slice(0, 30), n, percent(hits.get(value) ?? 0, n)]);
    if (all.length > shown.length) rows.push([`and ${all.length - shown.length} rarer`, "", ""]);
    return table([choice, "count", `${this.task}: ${wanted}`], rows);
  }

  filter() {
    const label = this.labels.get($("#label").selectedOptions[0].textContent);
    const task = label.task ?? this.task;
    const [low, high] = [Number($("#low").value || 0), Number($("#high").value || 100)];
    const wanted = $("#search").value.toLowerCase();
    const words = (row) => {
      const { id, text, explanation, columns } = row.facts;
      return [id, text, row.card.querySelector(".turns")?.textContent, explanation, ...Object.values(columns)].join("\n");
    };
    const bounded = this.scored.includes(task) && (low > 0 || high < 100);
    const within = ({ chances }) => !bounded || (chances[task] >= low / 100 && chances[task] <= high / 100);
    $("#chance").hidden = !this.scored.includes(task);
    $("#chance span").textContent = task;
    this.matching = this.rows
      .filter((row) => label.keeps(row.facts) && within(row.facts) && (!wanted || words(row).toLowerCase().includes(wanted)))
      .sort(this.orders.get($("#order").selectedOptions[0].textContent));
    this.show(0);
  }

  show(first) {
    this.first = first;
    const page = this.matching.slice(first, first + PAGE);
    $("main").replaceChildren(...page.map((row) => this.draw(row)));
    $("#place").textContent = page.length ? `${first + 1} to ${first + page.length} of ${this.matching.length}` : "No records";
    $("#back").disabled = first === 0;
    $("#next").disabled = first + PAGE >= this.matching.length;
  }

  turn(pages) {
    this.show(this.first + pages * PAGE);
    window.scrollTo(0, $("main").offsetTop - $("nav").offsetHeight);
  }
}
