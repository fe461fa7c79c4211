// An episode's turns along its whole length: a lane for each speaker, and a bar as tall as its chance of sarcasm.
const MOST_SPEAKERS = 6;
const MOST_PIXELS_A_SECOND = 60;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const TICK_PIXELS = 70;

// The rows of each speaker. Those who speak least share a lane.
function bySpeaker(rows) {
  const speakers = [...grouped(rows, (row) => row.facts.speaker ?? "")].sort((a, b) => b[1].length - a[1].length);
  if (speakers.length <= MOST_SPEAKERS) return speakers;
  return [...speakers.slice(0, MOST_SPEAKERS - 1), ["Others", speakers.slice(MOST_SPEAKERS - 1).flatMap(([, own]) => own)]];
}

// Rows in as few lanes as keep any two from overlapping.
function withoutOverlaps(rows) {
  const lanes = [];
  for (const row of sortedBy(rows, (own) => own.facts.start, 1)) {
    const free = lanes.find((lane) => lane.at(-1).facts.end <= row.facts.start);
    if (free) free.push(row);
    else lanes.push([row]);
  }
  return lanes;
}

class Timeline {
  #zoom = 1;
  #bars = new Map(); // by row
  #axis = element("div", { className: "axis", ariaHidden: true });
  #now = element("div", { id: "now" });
  #focus = null; // the moment that zooming keeps in sight

  // `choose` is given the row whose bar is clicked.
  constructor(rows, seconds, subject, choose) {
    this.rows = sortedBy(rows, (row) => row.facts.start, 1);
    this.seconds = rows.reduce((most, row) => Math.max(most, row.facts.end), seconds ?? 1);
    const speakers = bySpeaker(rows);
    for (const [speaker, own] of speakers) {
      if (speaker || speakers.length > 1) $("#track").append(element("div", { className: "lane-name" }, speaker || "Unnamed"));
      for (const lane of withoutOverlaps(own)) {
        $("#track").append(element("div", { className: "lane" }, ...lane.map((row) => this.#bar(row, subject, choose))));
      }
    }
    $("#track").append(this.#axis, this.#now);
    if (rows.length) this.#bars.get(this.rows[0]).tabIndex = 0;
    $("#zoom-in").addEventListener("click", () => this.#zoomTo(2 * this.#zoom));
    $("#zoom-out").addEventListener("click", () => this.#zoomTo(this.#zoom / 2));
    window.addEventListener("resize", () => this.#zoomTo(this.#zoom));
    this.#zoomTo(1);
  }

  showTime(seconds) {
    this.#focus = seconds;
    this.#now.style.left = this.#share(Math.min(seconds, this.seconds));
  }

  // Mark a row's bar, which is then the one that the Tab key reaches.
  mark(row) {
    for (const [own, bar] of this.#bars) {
      bar.tabIndex = own === row ? 0 : -1;
      bar.ariaCurrent = own === row;
    }
    const [bar, view] = [this.#bars.get(row), $("#window")];
    const isInSight = bar.offsetLeft + bar.offsetWidth > view.scrollLeft && bar.offsetLeft < view.scrollLeft + view.clientWidth;
    if (!isInSight) view.scrollLeft = bar.offsetLeft - view.clientWidth / 2;
  }

  #share(seconds) {
    return `${(100 * seconds) / this.seconds}%`;
  }

  #bar(row, subject, choose) {
    const { start, end, speaker, text, chances } = row.facts;
    const isFlagged = subject?.isHit(row);
    const title = `${clock(start)} ${speaker ? `${speaker}: ` : ""}${text}${isFlagged ? ` (${subject.name})` : ""}`;
    const bar = button("", () => choose(row), { title, ariaLabel: title, tabIndex: -1, className: isFlagged ? "flagged" : "" });
    Object.assign(bar.style, { left: this.#share(start), width: this.#share(end - start) });
    bar.style.setProperty("--chance", `${20 + 80 * (chances[subject?.task] ?? 0.5)}%`);
    bar.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const next = step && this.rows[this.rows.indexOf(row) + step];
      if (!next) return;
      event.preventDefault();
      this.mark(next);
      this.#bars.get(next).focus();
    });
    this.#bars.set(row, bar);
    return bar;
  }

  #zoomTo(wanted) {
    const view = $("#window");
    const [left, right] = [view.scrollLeft, view.scrollLeft + view.clientWidth].map((x) => (this.seconds * x) / view.scrollWidth);
    const centre = this.#focus !== null && this.#focus >= left && this.#focus <= right ? this.#focus : (left + right) / 2;
    const most = Math.max((MOST_PIXELS_A_SECOND * this.seconds) / view.clientWidth, 2);
    this.#zoom = Math.min(Math.max(wanted, 1), most);
    const pixelsASecond = (this.#zoom * view.clientWidth) / this.seconds;
    $("#track").style.width = `${100 * this.#zoom}%`;
    $("#track").classList.toggle("zoomed", pixelsASecond > 4);
    view.scrollLeft = centre * pixelsASecond - view.clientWidth / 2;
    $("#zoom-out").disabled = this.#zoom === 1;
    $("#zoom-in").disabled = this.#zoom === most;
    this.#drawAxis(TICK_SECONDS.find((step) => step * pixelsASecond >= TICK_PIXELS) ?? TICK_SECONDS.at(-1));
  }

  #drawAxis(step) {
    const ticks = Array.from({ length: Math.ceil(this.seconds / step) }, (_, index) => index * step);
    this.#axis.replaceChildren(...ticks.map((time) => element("span", { style: `left: ${this.#share(time)}` }, clock(time))));
  }
}
