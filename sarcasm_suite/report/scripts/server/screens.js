// The address says which screen is shown, so that Back, Forward and bookmarks work.
const askForm = new AskForm();
const tableList = new TableList();
const tableScreen = new TableScreen();
new UploadForm(
  (picture) => askForm.setPicture(picture),
  (name) => {
    // Someone who has begun to type is left to it, and finds the table in the list.
    if (document.activeElement === $("#text")) tableList.refresh();
    else if (!$("#start").hidden) location.hash = tableLink(name);
  },
);

function showScreen() {
  const name = location.hash ? new URLSearchParams(location.hash.slice(1)).get("table") : $("main").dataset.review;
  $("#start").hidden = Boolean(name);
  $("#table").hidden = !name;
  document.title = name ? `${name} · sarcasm-suite` : "sarcasm-suite";
  if (name) return tableScreen.open(name);
  tableScreen.close();
  tableList.refresh();
}

window.addEventListener("hashchange", () => {
  showScreen();
  $($("#start").hidden ? "#table h1" : "#start h1").focus();
});
showScreen();
