// Asking the server, and reviewing a table. Cards come from the server with all text escaped.
const results = new Results();
const say = (text) => ($("#message").textContent = text);
const address = (path = "") => `v1/tables/${encodeURIComponent($("#tables").value)}${path}`;
let current = 0; // a position in results.matching
const waiting = []; // what the reviewer has asked for and isn't done yet, in order
const decidedRows = [];

async function ask(path, method = "GET", body = undefined) {
  const json = body && !(body instanceof File);
  const options = { method, body: json ? JSON.stringify(body) : body, headers: json ? { "Content-Type": "application/json" } : {} };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error("The server doesn't answer, so nothing was saved.")));
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

const telling = (action) => async (event) => {
  event?.preventDefault();
  try {
    await action(event);
  } catch (error) {
    say(error.message);
  }
};

const parsed = (html) => element("template", { innerHTML: html }).content.firstElementChild;

function base64(file) {
  return new Promise((resolve) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",")[1]) });
    reader.readAsDataURL(file);
  });
}

async function nameModels() {
  const { models } = await ask("health");
  $("#models").textContent = Object.entries(models).map(([job, name]) => `${job}: ${name}; `).join("");
}

async function openTable(name) {
  const tables = await ask("v1/tables");
  $("#table").hidden = !tables.length;
  if (!tables.length) return;
  const table = tables.find((each) => each.name === name) ?? tables[0];
  $("#tables").replaceChildren(...tables.map((each) => element("option", { value: each.name }, each.name)));
  $("#tables").value = table.name;
  history.replaceState(null, "", `#${encodeURIComponent(table.name)}`);
  $("#results").hidden = $("#downloads").hidden = !table.ready;
  if (!table.ready) {
    $("#progress").textContent = table.error ?? `Analysing: ${table.done} of ${table.total}`;
    if (!table.error) setTimeout(telling(() => $("#tables").value === table.name && openTable(table.name)), 400);
    return;
  }
  const { rows, warnings } = await ask(address());
  if (warnings.length) say(warnings.join("\n"));
  const link = (format) => element("a", { href: address(`/download?format=${format}`) }, format === "html" ? "report" : format);
  $("#downloads").replaceChildren("Download", ...["csv", "xlsx", "parquet", "jsonl", "html"].map(link));
  $("#new").open = false;
  decidedRows.length = 0;
  results.load(rows.map((row, position) => ({ ...row, position, card: parsed(row.card) })), "Least certain first");
  showProgress();
  nameModels();
}

function showProgress() {
  $("#progress").textContent = `${results.rows.filter((row) => row.facts.reviewed).length} of ${results.rows.length} reviewed`;
}

function editor(row) {
  const choices = Object.entries(row.classes).map(([task, names]) => {
    const select = element("select", { name: `label:${task}` }, ...names.map((name) => element("option", { value: name }, name)));
    select.multiple = task in row.facts.lists;
    for (const option of select.options) option.selected = (row.facts.lists[task] ?? [row.facts.labels[task]]).includes(option.value);
    return element("label", {}, `${task} `, select);
  });
  const field = (name, value) => element("input", { name, defaultValue: value, placeholder: name, ariaLabel: name });
  const form = element("form", { className: "editor" }, ...choices, field("explanation", row.facts.explanation), field("targets", row.facts.targets.join("; ")), element("button", {}, "Save"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const decision = { labels: {} };
    for (const input of form.elements) {
      if (input.multiple) decision.labels[input.name.slice(6)] = [...input.selectedOptions].map((option) => option.value);
      else if (input.name.startsWith("label:") && input.value) decision.labels[input.name.slice(6)] = input.value;
      else if (input.tagName === "INPUT" && input.value !== input.defaultValue) decision[input.name] = input.value;
    }
    inTurn(() => decide(row, decision));
  });
  return form;
}

function edit(row) {
  const card = $("main .current");
  card.querySelector("form").replaceWith(editor(row));
  card.querySelector("input").focus();
}

const ACTIONS = {
  y: ["Sarcastic", (row) => decide(row, { labels: { sarcasm: 1 } })],
  n: ["Sincere", (row) => decide(row, { labels: { sarcasm: 0 } })],
  Enter: ["Right as it is", (row) => decide(row, {})],
  e: ["Edit", edit],
};
const offered = (row, key) => Object.keys(row.classes).length && ("sarcasm" in row.classes || !"yn".includes(key));

results.draw = (row) => {
  const card = row.card.cloneNode(true);
  card.classList.toggle("reviewed", !!row.facts.reviewed);
  const buttons = Object.entries(ACTIONS).filter(([key]) => offered(row, key)).map(([, [name, act]]) =>
    element("button", { type: "button", onclick: () => inTurn(() => (select(results.matching.indexOf(row)), act(row))) }, name));
  if (row.facts.reviewed) buttons.push(element("button", { type: "button", onclick: () => inTurn(() => undo(row)) }, "Undo"));
  card.append(element("form", {}, ...buttons));
  return card;
};

const showPage = results.show.bind(results);
results.show = (first) => {
  showPage(first);
  current = first;
  $("main").firstElementChild?.classList.add("current");
};

function select(position) {
  if (!results.matching[position]) return;
  if (position < results.first || position >= results.first + PAGE) results.show(position - (position % PAGE));
  current = position;
  $("main .current")?.classList.remove("current");
  const card = $("main").children[position - results.first];
  card.classList.add("current");
  card.scrollIntoView({ block: "nearest" });
}

// The page moves on only once a decision is saved. Keys that are pressed meanwhile wait, and are dropped if it fails.
async function inTurn(action) {
  if (waiting.push(action) > 1) return;
  try {
    for (; waiting.length; waiting.shift()) await waiting[0]();
  } catch (error) {
    if (error.status === 409) await telling(() => openTable($("#tables").value))();
    waiting.length = 0;
    say(error.message);
  }
}

window.addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

async function save(row, decision) {
  const query = new URLSearchParams({ id: row.facts.id, version: row.version });
  const shown = await ask(address(`/rows/${row.position}?${query}`), "PATCH", decision);
  Object.assign(row, shown, { card: parsed(shown.card) });
  const position = results.matching.indexOf(row);
  const card = position >= results.first && $("main").children[position - results.first];
  if (card) card.replaceWith(results.draw(row));
  say("");
  showProgress();
  results.summarise();
}

async function decide(row, decision) {
  document.activeElement.blur();
  await save(row, decision);
  decidedRows.push(row);
  select(Math.min(results.matching.indexOf(row) + 1, results.matching.length - 1));
}

async function undo(row) {
  await save(row, { reviewed: false });
  if (decidedRows.includes(row)) decidedRows.splice(decidedRows.lastIndexOf(row), 1);
  select(results.matching.indexOf(row));
}

const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

function press(key) {
  const row = results.matching[current];
  if (Object.hasOwn(STEPS, key)) return select(current + STEPS[key]);
  if (key === "u") return decidedRows.length && undo(decidedRows.at(-1));
  return row && offered(row, key) && ACTIONS[key][1](row);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  const typing = event.target.closest("input, textarea, select") || (event.key === "Enter" && event.target.closest("button, a, summary"));
  if (!results.matching[current] || typing || $("#results").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key !== "u" && !Object.hasOwn(STEPS, event.key) && !Object.hasOwn(ACTIONS, event.key)) return;
  event.preventDefault();
  inTurn(() => press(event.key));
});

$("#ask").addEventListener("submit", telling(async () => {
  const [file] = $("#picture").files;
  say("Analysing…");
  const input = { text: $("#text").value, picture: file && (await base64(file)) };
  const { cards, warnings } = await ask("v1/analyse", "POST", { inputs: [input], cards: true });
  $("#answer").replaceChildren(...cards.map(parsed));
  say(warnings.join("\n"));
  nameModels();
}));

$("#upload").addEventListener("submit", telling(async () => {
  const [file] = $("#file").files;
  const query = new URLSearchParams({ name: file.name, columns: $("#columns").value, encoding: $("#encoding").value, skip_invalid: $("#skip").checked });
  if ($("#turns").value) query.set("turns", $("#turns").value);
  const { name, read, warnings } = await ask(`v1/tables?${query}`, "POST", file);
  say([read, ...warnings].join("\n"));
  document.activeElement.blur();
  await openTable(name);
}));

$("#tables").addEventListener("input", telling(() => openTable($("#tables").value)));
for (const id of ["#tables", "#label", "#order"]) $(id).addEventListener("change", (event) => event.target.blur());
telling(() => Promise.all([nameModels(), openTable(decodeURIComponent(location.hash.slice(1)))]))();
