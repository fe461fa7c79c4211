// Small helpers for making and wording things. A user's text goes into the page only as text, or in a card that the
// templates have escaped.
const $ = (selector) => document.querySelector(selector);
const distinct = (values) => [...new Set(values)];
const thousands = new Intl.NumberFormat("en").format;
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;

// A share that isn't none or all is never rounded to look so.
function percent(share) {
  const nearAnEnd = (share > 0 && share < 0.01) || (share > 0.99 && share < 1);
  return `${nearAnEnd ? Math.min(Math.max(100 * share, 0.1), 99.9).toFixed(1) : Math.round(100 * share)}\u00a0%`;
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

// The element that a piece of our own templates' HTML is.
function parseHtml(html) {
  return element("template", { innerHTML: html }).content.firstElementChild;
}

// Show a message in its place or, given none, hide the place.
function tell(place, message = "") {
  place.textContent = message;
  place.hidden = !message;
}

// `options` are pairs of a value and its label.
function fillSelect(select, options) {
  select.replaceChildren(...options.map(([value, label]) => element("option", { value }, label)));
}

// Items by their key, in the order of each key's first item.
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The height of what sticks to the top of the window, and so covers the rows.
function coveredHeight() {
  const stuck = [$("#controls"), $("#episode")].filter((part) => part && getComputedStyle(part).position === "sticky");
  return stuck.reduce((sum, part) => sum + part.offsetHeight, 0);
}
