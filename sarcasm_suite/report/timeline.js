// An episode's turns along its length, each as tall as it is likely to be sarcastic. A click plays that turn.
const player = $("#player video");
const timed = results.rows.filter((row) => row.facts.start != null);
const length = timed.reduce((most, row) => Math.max(most, row.facts.end), 1);
const clock = (seconds) => new Date(1000 * seconds).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
const captions = player.addTextTrack("subtitles", "Explanations");
let stopAt = Infinity;

function play({ facts }) {
  stopAt = facts.end;
  player.currentTime = facts.start;
  player.play().catch(() => {}); // the error event says why
}

function reveal(row) {
  const place = results.matching.indexOf(row);
  if (place < 0) return;
  results.show(place - (place % PAGE));
  const card = $("main").children[place % PAGE];
  card.classList.add("current");
  window.scrollTo(0, card.offsetTop - $("#player").offsetHeight - 8);
}

for (const row of timed) {
  const { start, end, text, explanation, labels, chances } = row.facts;
  const title = `${clock(start)} ${text}`;
  const mark = element("button", { title, ariaLabel: title, className: labels[results.task] === "yes" ? "yes" : "" });
  const share = (seconds) => `${(100 * seconds) / length}%`;
  Object.assign(mark.style, { left: share(start), width: share(end - start), height: `${15 + 85 * (chances[results.task] ?? 0.5)}%` });
  mark.addEventListener("click", () => (play(row), reveal(row)));
  $("#timeline").append(mark);
  const said = [text, explanation && `→ ${explanation}`].filter(Boolean).join("\n");
  captions.addCue(new VTTCue(start, end, said.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
}
captions.mode = "showing";
$("#length").textContent = clock(length);

results.draw = (row) => {
  const card = row.card.cloneNode(true);
  if (row.facts.start != null) card.querySelector("header").prepend(element("button", { onclick: () => play(row) }, `▶ ${clock(row.facts.start)}`), " ");
  return card;
};
results.show(0);

player.addEventListener("timeupdate", () => {
  $("#now").style.left = `${Math.min((100 * player.currentTime) / length, 100)}%`;
  if (player.currentTime < stopAt) return;
  stopAt = Infinity;
  player.pause();
});
const lost = () => ($("#lost").hidden = !player.error);
for (const name of ["error", "loadedmetadata"]) player.addEventListener(name, lost);
lost();
$("#lost input").addEventListener("change", ({ target }) => (player.src = URL.createObjectURL(target.files[0])));
