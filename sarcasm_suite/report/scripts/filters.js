// Which rows are shown, and in what order. `state` is plain data, so that the browser's history can keep it.
const NO_FILTERS = {
  search: "",
  show: "all", // a key of Filters.kinds
  labels: {}, // a class for each task
  groups: {}, // a group for each column's key
  theme: "",
  low: "", // the bounds of the probability, in percent
  high: "",
};

function searchedText(row) {
  const { id, speaker, chat, text, context, explanation, theme, columns } = row.facts;
  row.searched ??= folded([id, speaker, chat, text, context, explanation, theme, ...Object.values(columns)].join("\n"));
  return row.searched;
}

// Rows that lack the value come last, whichever way the rest go.
function sortedBy(rows, valueOf, sign) {
  const valued = rows.map((row) => ({ row, value: valueOf(row) }));
  const known = valued.filter(({ value }) => value !== undefined);
  const compare = typeof known[0]?.value === "string" ? collator.compare : (a, b) => a - b;
  known.sort((a, b) => sign * compare(a.value, b.value));
  return [...known, ...valued.filter(({ value }) => value === undefined)].map(({ row }) => row);
}

class Filters {
  constructor(table, state) {
    this.table = table;
    this.kinds = this.#kinds();
    this.orders = this.#orders();
    this.state = { ...structuredClone(NO_FILTERS), order: "given", ...state };
    // A kept state may be of a table that has changed since.
    if (!this.kinds.has(this.state.show)) this.state.show = "all";
    if (!this.orders.has(this.state.order)) this.state.order = "given";
    for (const key in this.state.groups) if (!table.columns.has(key)) delete this.state.groups[key];
  }

  // The task whose probability the bounds apply to.
  get boundedTask() {
    const { scoredTasks } = this.table;
    return scoredTasks.includes("sarcasm") ? "sarcasm" : scoredTasks[0];
  }

  matching() {
    const tests = this.#tests();
    const rows = this.table.rows.filter((row) => tests.every((test) => test(row)));
    return this.orders.get(this.state.order).sort(rows);
  }

  #tests() {
    const { search, show, labels, groups, theme, low, high } = this.state;
    const tests = [this.kinds.get(show).keeps];
    for (const [task, name] of Object.entries(labels)) tests.push((row) => row.facts.labels[task] === name);
    for (const [key, name] of Object.entries(groups)) tests.push((row) => this.table.columns.get(key).groupOf(row) === name);
    if (theme) tests.push((row) => row.facts.theme === theme);
    if (low !== "") tests.push((row) => row.facts.chances[this.boundedTask] >= low / 100);
    if (high !== "") tests.push((row) => row.facts.chances[this.boundedTask] <= high / 100);
    for (const [, phrase, word] of folded(search).matchAll(/["“]([^"”]+)["”]|([^\s"“”]+)/g)) {
      tests.push((row) => searchedText(row).includes(phrase ?? word));
    }
    return tests;
  }

  #kinds() {
    const { subject, rows } = this.table;
    const kinds = new Map([["all", { label: "All rows", keeps: () => true }]]);
    const isSarcasm = subject?.name === "sarcastic";
    if (subject) kinds.set("hits", { label: isSarcasm ? "Sarcastic" : subject.name, keeps: subject.isHit });
    if (isSarcasm) kinds.set("sincere", { label: "Sincere", keeps: (row) => row.facts.sarcastic === false });
    const flags = { sounds_positive: "Only sounds positive", unsure: "Unsure", unjudged: "Not judged" };
    for (const [flag, label] of Object.entries(flags)) {
      const keeps = (row) => row.facts[flag];
      if (rows.some(keeps)) kinds.set(flag, { label, keeps });
    }
    if (rows.some((row) => row.facts.reviewed || row.editable)) {
      kinds.set("reviewed", { label: "Reviewed", keeps: (row) => row.facts.reviewed });
      kinds.set("unreviewed", { label: "Not reviewed", keeps: (row) => !row.facts.reviewed });
    }
    return kinds;
  }

  #orders() {
    const orders = new Map([["given", { label: "In order", sort: (rows) => rows }]]);
    const add = (key, label, valueOf, sign) => orders.set(key, { label, sort: (rows) => sortedBy(rows, valueOf, sign) });
    const addBothWays = (key, name, valueOf, [down, up]) => {
      add(`${key} down`, `${name}, ${down}`, valueOf, -1);
      add(`${key} up`, `${name}, ${up}`, valueOf, 1);
    };
    const ways = { number: ["highest first", "lowest first"], date: ["newest first", "oldest first"], text: ["Z to A", "A to Z"] };
    if (this.table.scoredTasks.length) {
      add("certainty", "Least certain first", ({ facts }) => (facts.reviewed ? undefined : facts.certainty), 1);
    }
    for (const task of this.table.scoredTasks) addBothWays(`chance ${task}`, `Chance of ${task}`, (row) => row.facts.chances[task], ways.number);
    for (const [key, column] of this.table.columns) addBothWays(key, column.name, (row) => column.valueOf(row), ways[column.kind]);
    return orders;
  }
}
