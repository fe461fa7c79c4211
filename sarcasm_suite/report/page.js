// Shows the cards that match the filter, a page at a time.
const PAGE = 50;
const cards = [...document.querySelectorAll("template")];
const [filter, back, next, place, main] = ["input", "#back", "#next", "#place", "main"].map((selector) =>
  document.querySelector(selector),
);
let matching = cards;
let first = 0;

function show(start) {
  first = start;
  const page = matching.slice(first, first + PAGE);
  main.replaceChildren(...page.map((card) => card.content.cloneNode(true)));
  place.textContent = page.length ? `${first + 1} to ${first + page.length} of ${matching.length}` : "No records";
  back.disabled = first === 0;
  next.disabled = first + PAGE >= matching.length;
}

function turn(pages) {
  show(first + pages * PAGE);
  window.scrollTo(0, main.offsetTop - 60);
}

filter.addEventListener("input", () => {
  const wanted = filter.value.toLowerCase();
  matching = cards.filter((card) => card.content.textContent.toLowerCase().includes(wanted));
  show(0);
});
back.addEventListener("click", () => turn(-1));
next.addEventListener("click", () => turn(1));
show(0);
