// The report of a video: a bar or a card's time plays that turn.
const media = JSON.parse($("#episode").dataset.media);
const timedRows = results.table.rows.filter((row) => row.facts.start !== undefined && row.facts.end !== undefined);
const player = new Player(media, timedRows);
const timeline = new Timeline(timedRows, media.seconds, results.table.subject, (row) => {
  playTurn(row);
  if (!results.list.rows.includes(row)) results.change(structuredClone(NO_FILTERS));
  results.list.select(row, coveredHeight() ? "start" : null); // where the player doesn't stick, it must stay in sight
});

function playTurn(row) {
  player.play(row.facts);
  timeline.mark(row);
}

player.video.addEventListener("timeupdate", () => timeline.showTime(player.video.currentTime));
results.list.decorate = (card, row) => {
  if (!timedRows.includes(row)) return;
  const play = () => {
    playTurn(row);
    results.list.select(row);
    if (!coveredHeight()) $("#player").scrollIntoView({ block: "nearest" });
  };
  card.prepend(button(`▶ ${clock(row.facts.start)}`, play, { className: "play", ariaLabel: `Play from ${clock(row.facts.start)}` }));
};
results.list.show(results.table, results.list.rows);
