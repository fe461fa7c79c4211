// The top of the page. It always describes the whole table, and each part of it is a filter for the rows.
const BARS_AT_FIRST = 24;
const THEMES_AT_FIRST = 6;
const EXAMPLES = 2;

class Summary {
  #toggles = new WeakMap(); // for each part, whether its filter is on

  // `change` takes a part of the filters' state.
  constructor(change) {
    this.change = change;
    $("#by").addEventListener("input", () => {
      this.change({ by: $("#by").value });
      this.#drawRates();
    });
    $("#when").addEventListener("input", () => {
      this.change({ when: $("#when").value });
      this.#drawTrend();
    });
  }

  draw(table, filters) {
    Object.assign(this, { table, filters });
    $("#summary").hidden = table.everyRow.length < 2;
    this.#drawFigures();
    this.#drawRates();
    this.#drawTrend();
    this.#drawThemes();
    this.#sayWhatIsLeftOut();
  }

  markChosen() {
    for (const part of document.querySelectorAll("#summary [aria-pressed]")) part.ariaPressed = this.#toggles.get(part)();
  }

  #asFilter(part, isOn, changeTo) {
    this.#toggles.set(part, isOn);
    part.ariaPressed = isOn();
    part.onclick = () => this.change(changeTo(!isOn()), { goToRows: !isOn() });
    return part;
  }

  #asGroupFilter(part, key, name) {
    const changeTo = (on) => {
      const { [key]: _, ...others } = this.filters.state.groups;
      return { groups: on ? { ...others, [key]: name } : others };
    };
    return this.#asFilter(part, () => this.filters.state.groups[key] === name, changeTo);
  }

  #figure(kind, amount, name, detail) {
    const parts = [element("strong", {}, amount), element("span", {}, name), element("small", {}, detail)];
    const part = element("button", { type: "button", className: "figure", disabled: !this.filters.kinds.has(kind) }, ...parts);
    return this.#asFilter(part, () => this.filters.state.show === kind, (on) => ({ show: on ? kind : "all" }));
  }

  #drawFigures() {
    const { subject, everyRow } = this.table;
    const number = (flag) => everyRow.filter((row) => row.facts[flag]).length;
    const figures = [];
    if (subject) {
      const { share, hits, total, low, high } = this.table.rate();
      const detail = `${thousands(hits)} of ${counted(total, "judged row")}. 95 % interval: ${percent(low)} to ${percent(high)}.`;
      figures.push(this.#figure("hits", percent(share), subject.name, detail));
    }
    const others = [
      ["sounds_positive", ["sounds positive and isn't", "sound positive and aren't"], "The words alone would count as praise."],
      ["unsure", ["is unsure", "are unsure"], "Near the threshold, and worth a look."],
      ["unjudged", ["is not judged", "are not judged"], "Left out of every rate."],
    ];
    for (const [flag, [one, several], detail] of others) {
      const count = number(flag);
      if (count) figures.push(this.#figure(flag, thousands(count), count === 1 ? one : several, detail));
    }
    $("#figures").replaceChildren(...figures);
  }

  // Fill a drop-down with columns, and return the key of the one to draw, or undefined if there is none.
  #offer(select, columns, chosen, suits) {
    fillSelect(select, columns.map(([key, column]) => [key, column.name]));
    const [key] = columns.find(([own]) => own === chosen) ?? columns.find(([, column]) => suits(column)) ?? columns[0] ?? [];
    select.value = key;
    select.closest("section").hidden = key === undefined;
    return key;
  }

  #drawRates() {
    const { subject, columns, everyRow } = this.table;
    const offered = [...columns].filter(([key, column]) => subject && (key !== "chat" || column.values.length > 1));
    const suits = ({ kind, values }) => kind !== "date" && values.length > 1 && values.length <= Math.min(BARS_AT_FIRST, everyRow.length - 1);
    const key = this.#offer($("#by"), offered, this.filters.state.by, suits);
    if (key === undefined) return;
    const column = columns.get(key);
    let rates = this.table.ratesBy(column);
    if (column.kind !== "text") rates = sortedBy(rates, (rate) => column.valueOf(rate.row), 1);
    else if (rates.length > BARS_AT_FIRST) rates.sort((a, b) => b.hits - a.hits || b.total - a.total);
    else rates.sort((a, b) => b.share - a.share || b.total - a.total);
    const top = axisTop(rates);
    showBars($("#rates"), rates, (rate) => this.#asGroupFilter(rateBar(rate, top), key, rate.name), BARS_AT_FIRST);
  }

  #drawTrend() {
    const offered = [...this.table.columns].filter(([, column]) => this.table.subject && column.periods?.size > 1);
    const key = this.#offer($("#when"), offered, this.filters.state.when, () => true);
    if (key === undefined) return;
    $("#when").hidden = offered.length < 2;
    const column = this.table.columns.get(key);
    const names = [...column.periods.values()];
    const rates = new Map(this.table.ratesBy(column).map((rate) => [rate.name, rate]));
    const top = axisTop(names.map((name) => rates.get(name)).filter(Boolean));
    const bars = names.map((name) =>
      rates.has(name) ? this.#asGroupFilter(periodBar(rates.get(name), top), key, name) : element("span", { className: "period" }),
    );
    $("#trend .plot").replaceChildren(...plotParts(bars, names, top));
    const guess = column.guess ? ` These dates could be read in two ways, and are read as ${column.guess}.` : "";
    $("#trend .quiet").textContent = `Each bar is a ${column.unit.name}, by the column “${column.name}”.${guess}`;
  }

  #drawThemes() {
    const themed = this.table.everyRow.filter((row) => row.facts.theme);
    const themes = [...grouped(themed, (row) => row.facts.theme)].sort((a, b) => b[1].length - a[1].length);
    $("#themes").hidden = !themes.length;
    const draw = ([name, rows]) => {
      const surest = sortedBy(rows, (row) => row.facts.chances.sarcasm, -1);
      const examples = distinct(surest.map((row) => row.facts.sentence ?? row.facts.text).filter(Boolean)).slice(0, EXAMPLES);
      const bar = themeBar(name, rows.length, themes[0][1].length, examples);
      return this.#asFilter(bar, () => this.filters.state.theme === name, (on) => ({ theme: on ? name : "" }));
    };
    showBars($("#themes"), themes, draw, THEMES_AT_FIRST);
    const loose = this.table.everyRow.filter((row) => row.facts.sarcastic && !row.facts.theme).length;
    $("#themes .quiet").textContent = loose ? `In no theme: ${counted(loose, "sarcastic row")}.` : "";
  }

  #sayWhatIsLeftOut() {
    if (!$("#left-out")) return;
    const unjudged = this.table.everyRow.filter((row) => row.facts.unjudged).length;
    const unlisted = this.table.everyRow.length - this.table.rows.length;
    const sentences = [
      unjudged && `Not judged, and in no rate: ${counted(unjudged, "row")}. Each says why.`,
      unlisted && `Counted in the rates, but not listed: ${counted(unlisted, "row")}.`,
    ];
    $("#left-out").textContent = sentences.filter(Boolean).join(" ");
    $("#left-out").parentElement.hidden = !unjudged && !unlisted;
  }
}
