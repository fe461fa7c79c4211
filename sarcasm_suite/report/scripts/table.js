// The rows of one table, and what can be counted in them.
// A row is {facts, card}: facts.py says what its facts are. One without a card counts in the rates, and isn't shown.
const BLANK = "(blank)";
const MOST_NUMBERS = 20; // a column with more distinct numbers is compared in ranges
const RANGES = 5;
const MOST_PERIODS = 36;
const FEWEST_PERIODS = 12; // that are allowed, however few the rows
const ROWS_A_PERIOD = 10; // on average, or the bars would be noise
const DAY = 24 * 60 * 60 * 1000;

// A share with its 95 % Wilson interval.
function rateOf(hits, total) {
  const [share, z] = [hits / total, 1.96];
  const middle = (share + z ** 2 / (2 * total)) / (1 + z ** 2 / total);
  const reach = (z * Math.sqrt((share * (1 - share)) / total + z ** 2 / (4 * total ** 2))) / (1 + z ** 2 / total);
  return { hits, total, share, low: hits ? middle - reach : 0, high: hits < total ? middle + reach : 1 };
}

const dateFormat = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", year: "numeric", ...options }).format;
const dayName = dateFormat({ day: "numeric", month: "short" });
const monthsSinceZero = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
const startOfMonth = (months) => Date.UTC(Math.floor(months / 12), months % 12);

// Each unit numbers its periods. Weeks start on Monday, and 1 January 1970 was a Thursday.
const TIME_UNITS = [
  { name: "day", index: (time) => Math.floor(time / DAY), label: (day) => dayName(day * DAY) },
  { name: "week", index: (time) => Math.floor((time / DAY + 3) / 7), label: (week) => `Week of ${dayName((7 * week - 3) * DAY)}` },
  { name: "month", index: monthsSinceZero, label: (month) => dateFormat({ month: "short" })(startOfMonth(month)) },
  { name: "quarter", index: (time) => Math.floor(monthsSinceZero(time) / 3), label: (n) => `Q${(n % 4) + 1} ${Math.floor(n / 4)}` },
  { name: "year", index: (time) => new Date(time).getUTCFullYear(), label: String },
];

class Column {
  #groupOf;

  // `cell` gives a row's text in this column, or undefined.
  constructor(name, cell, rows) {
    Object.assign(this, { name, cell });
    this.values = distinct(rows.map(cell)).filter((text) => text !== undefined);
    Object.assign(this, readValues(this.values));
    if (this.kind === "date") this.#choosePeriods(rows.length);
  }

  // What a row is sorted by: a number, its text, or undefined if it has no such value.
  valueOf(row) {
    return this.numbers ? this.numbers.get(this.cell(row)) : this.cell(row);
  }

  // The name of the bar that a row counts in: its value, its range of numbers, or its period.
  groupOf(row) {
    this.#groupOf ??= this.#grouping();
    return this.#groupOf.get(this.cell(row)) ?? this.cell(row) ?? BLANK;
  }

  #choosePeriods(rowCount) {
    const most = Math.min(Math.max(rowCount / ROWS_A_PERIOD, FEWEST_PERIODS), MOST_PERIODS);
    const times = [...this.numbers.values()].sort((a, b) => a - b);
    const span = (unit) => unit.index(times.at(-1)) - unit.index(times[0]) + 1;
    this.unit = TIME_UNITS.find((unit) => span(unit) <= most) ?? TIME_UNITS.at(-1);
    const everyIndex = Array.from({ length: span(this.unit) }, (_, step) => this.unit.index(times[0]) + step);
    const indexes = everyIndex.length <= MOST_PERIODS ? everyIndex : distinct(times.map(this.unit.index));
    this.periods = new Map(indexes.map((index) => [index, this.unit.label(index)]));
  }

  #grouping() {
    if (this.kind === "date") return new Map([...this.numbers].map(([text, time]) => [text, this.periods.get(this.unit.index(time))]));
    if (this.kind === "text" || this.numbers.size <= MOST_NUMBERS) return new Map();
    const sorted = [...this.numbers.keys()].sort((a, b) => this.numbers.get(a) - this.numbers.get(b));
    const edge = (range) => Math.round((range * sorted.length) / RANGES);
    const ranges = Array.from({ length: RANGES }, (_, range) => sorted.slice(edge(range), edge(range + 1)));
    return new Map(ranges.flatMap((texts) => texts.map((text) => [text, `${texts[0]} to ${texts.at(-1)}`])));
  }
}

class Table {
  constructor(everyRow) {
    everyRow.forEach((row, position) => (row.position = position));
    this.everyRow = everyRow;
    this.rows = everyRow.filter((row) => row.card);
    const keys = (part) => {
      const found = new Set();
      for (const row of everyRow) for (const key in row.facts[part]) found.add(key);
      return [...found];
    };
    this.tasks = keys("labels");
    this.scoredTasks = keys("chances");
    this.subject = this.#subject();
    this.columns = new Map();
    for (const name of ["speaker", "chat"]) this.#addColumn(name, name, (row) => row.facts[name]);
    for (const name of keys("columns")) {
      this.#addColumn(`column ${name}`, name, ({ facts }) => (Object.hasOwn(facts.columns, name) ? facts.columns[name] : undefined));
    }
  }

  // A task's classes with their rows, commonest first.
  classes(task) {
    const labelled = this.everyRow.filter((row) => row.facts.labels[task] !== undefined);
    return [...grouped(labelled, (row) => row.facts.labels[task])].sort((a, b) => b[1].length - a[1].length);
  }

  // The rate among those of the rows that were judged, or null if none was.
  rate(rows = this.everyRow) {
    const judged = rows.filter(this.subject.isJudged);
    return judged.length ? rateOf(judged.filter(this.subject.isHit).length, judged.length) : null;
  }

  // The rate in each of a column's groups. `row` is one of the group's rows.
  ratesBy(column) {
    const groups = grouped(this.everyRow.filter(this.subject.isJudged), (row) => column.groupOf(row));
    return [...groups].map(([name, rows]) => ({ name, row: rows[0], ...this.rate(rows) }));
  }

  #addColumn(key, name, cell) {
    if (this.everyRow.some((row) => cell(row) !== undefined)) this.columns.set(key, new Column(name, cell, this.everyRow));
  }

  // What the rates are of: sarcasm or, without it, the first task's "yes" or its commonest class.
  #subject() {
    const isJudged = (row) => row.facts.sarcastic !== undefined;
    if (this.everyRow.some(isJudged)) return { task: "sarcasm", name: "sarcastic", isJudged, isHit: (row) => row.facts.sarcastic === true };
    const [task] = this.tasks;
    if (!task) return null;
    const names = this.classes(task).map(([name]) => name);
    const wanted = names.includes("yes") || names.includes("no") ? "yes" : names[0];
    return {
      task,
      name: `${task}: ${wanted}`,
      isJudged: (row) => row.facts.labels[task] !== undefined,
      isHit: (row) => row.facts.labels[task] === wanted,
    };
  }
}
