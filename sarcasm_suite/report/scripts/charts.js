// Bars. Each is a button, so that it can be a filter, and says its numbers in words.
const rateInWords = ({ share, hits, total }) => `${percent(share)}, ${thousands(hits)} of ${thousands(total)}`;

// The top of an axis: the next tenth above the highest interval.
const axisTop = (rates) => Math.max(Math.ceil(10 * rates.reduce((top, rate) => Math.max(top, rate.high), 0)) / 10, 0.1);

function gauge({ share, low, high }, top) {
  const made = element("span", { className: low === undefined ? "gauge" : "gauge ranged" });
  for (const [name, value] of Object.entries({ value: share, low, high })) {
    if (value !== undefined) made.style.setProperty(`--${name}`, `${(100 * value) / top}%`);
  }
  return made;
}

function barOf(name, drawn, amount, ...below) {
  const parts = [element("span", { className: "name", dir: "auto" }, name), drawn, element("span", { className: "amount" }, ...amount)];
  return element("button", { type: "button", className: "bar" }, ...parts, ...below);
}

function rateBar(rate, top) {
  const amount = [element("b", {}, percent(rate.share)), ` ${thousands(rate.hits)} of ${thousands(rate.total)}`];
  return barOf(rate.name, gauge(rate, top), amount);
}

function themeBar(name, count, most, examples) {
  const quotes = examples.map((example) => element("q", { dir: "auto" }, example));
  return barOf(name, gauge({ share: count }, most), [element("b", {}, thousands(count)), count === 1 ? " row" : " rows"], ...quotes);
}

function periodBar(rate, top) {
  const label = `${rate.name}: ${rateInWords(rate)}`;
  return element("button", { type: "button", className: "period", title: label, ariaLabel: label }, gauge(rate, top));
}

// `bars` stand side by side, from the first of the periods' `names` to the last.
function plotParts(bars, names, top) {
  const spans = (texts) => texts.map((text) => element("span", {}, text));
  const middle = names.length % 2 && names.length > 2 ? [names[(names.length - 1) / 2]] : [];
  return [
    element("div", { className: "scale" }, ...spans([percent(top), percent(top / 2), percent(0)])),
    element("div", { className: "periods" }, ...bars),
    element("div", { className: "ends" }, ...spans([names[0], ...middle, names.at(-1)])),
  ];
}

// Fill a panel with its first bars, and let its link show more.
function showBars(panel, items, draw, atFirst) {
  const [bars, more] = [panel.querySelector(".bars"), panel.querySelector(".link")];
  const extend = (number) => {
    bars.append(...items.slice(bars.children.length, bars.children.length + number).map(draw));
    const rest = items.length - bars.children.length;
    more.hidden = rest === 0;
    more.textContent = `Show ${thousands(rest)} more`;
  };
  more.onclick = () => {
    const firstNew = bars.children.length;
    extend(1000);
    bars.children[firstNew].focus({ preventScroll: true });
  };
  bars.replaceChildren();
  extend(atFirst);
}
