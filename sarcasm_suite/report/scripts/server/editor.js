// The form that corrects a row: its labels, what it means, and the words that it mocks.
const wordSegmenter = new Intl.Segmenter("en", { granularity: "word" });

// A text as pieces, with offsets in code points, as Python counts. Each word and each emoji can be chosen.
function piecesOf(text) {
  let end = 0;
  return [...wordSegmenter.segment(text)].map(({ segment, isWordLike }) => {
    const start = end;
    end += [...segment].length;
    return { text: segment, start, end, isWord: isWordLike || /\p{Extended_Pictographic}/u.test(segment) };
  });
}

// Each word is a switch, and the arrow keys move between them. Neighbours that are on make one target.
class WordPicker {
  isChanged = false;

  constructor(text, targets) {
    this.pieces = piecesOf(text);
    this.words = this.pieces.filter((piece) => piece.isWord);
    for (const [index, word] of this.words.entries()) {
      const isMarked = targets.some(([start, end]) => start < word.end && word.start < end);
      word.button = button(word.text, () => this.#toggle(word), { className: "word", ariaPressed: isMarked, tabIndex: index ? -1 : 0 });
      word.button.addEventListener("keydown", (event) => this.#step(event, index));
    }
    const line = element("div", { dir: "auto" }, ...this.pieces.map((piece) => piece.button ?? piece.text));
    this.element = element("fieldset", {}, element("legend", {}, "Mocks: choose the words"), line);
  }

  // The targets, as pairs of offsets. Punctuation that ends a clause parts them.
  get targets() {
    const targets = [];
    let isOpen = false;
    for (const piece of this.pieces) {
      const isOn = piece.button?.ariaPressed === "true";
      if (isOn && isOpen) targets.at(-1)[1] = piece.end;
      else if (isOn) targets.push([piece.start, piece.end]);
      isOpen = piece.isWord ? isOn : isOpen && !/[.,;:!?\n]/.test(piece.text);
    }
    return targets;
  }

  #toggle({ button: own }) {
    own.ariaPressed = own.ariaPressed !== "true";
    this.isChanged = true;
  }

  #step(event, index) {
    const next = this.words[index + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    for (const word of this.words) word.button.tabIndex = word === next ? 0 : -1;
    next.button.focus();
  }
}

function labelSelect(task, { classes, chosen, several }) {
  const select = element("select", { name: task, multiple: several });
  fillSelect(select, [...(several || chosen.length ? [] : [["", "Not set"]]), ...classes.map((name) => [name, name])]);
  for (const option of select.options) if (chosen.includes(option.value)) option.selected = true;
  return select;
}

// `save` is given the decision. Only what was changed is in it, but for the labels.
function editorFor(row, save, cancel) {
  const { text, tasks, targets } = row.editable;
  const selects = Object.entries(tasks).map(([task, choices]) => labelSelect(task, choices));
  const explanation = element("input", { name: "explanation", defaultValue: row.facts.explanation ?? "", autocomplete: "off" });
  const picker = new WordPicker(text, targets);
  const fields = [
    ...selects.map((select) => element("label", {}, select.name, select)),
    element("label", { className: "whole" }, "Means", explanation),
  ];
  const actions = element("div", { className: "actions" }, element("button", { className: "primary" }, "Save"), button("Cancel", cancel));
  const form = element("form", { className: "editor" }, element("div", { className: "fields" }, ...fields), picker.element, actions);
  form.addEventListener("keydown", (event) => event.key === "Escape" && cancel());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const valueOf = (select) => (select.multiple ? [...select.selectedOptions].map((option) => option.value) : select.value);
    const decision = { labels: Object.fromEntries(selects.filter((select) => valueOf(select) !== "").map((select) => [select.name, valueOf(select)])) };
    if (explanation.value !== explanation.defaultValue) decision.explanation = explanation.value;
    if (picker.isChanged) decision.targets = picker.targets;
    save(decision);
  });
  return form;
}
