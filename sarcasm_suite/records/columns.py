"""The columns that we add to a table: their names, and their cells for one result."""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from sarcasm_suite.records.parts import Fields, Span, Turn
from sarcasm_suite.records.result import Result, plain
from sarcasm_suite.records.turns import parse_turns

TASKS = ("sarcasm", "humour", "emotion", "sentiment")
PROBABILITY = "_probability"
SARCASM_COLUMNS = ("labels.sarcasm", "sarcasm_probability")

# Fields of a result that are a column of the same name. A new text or yes-or-no answer needs only a name here.
PLAIN_ANSWERS = ("sarcastic_sentence", "theme", "surface_sentiment", "explanation_applies", "analysis_note")
# These hold JSON, and are written only where they say more than the flat columns do.
NESTED_ANSWERS = ("scores", "targets", "boxes", "gold", "previous", "before_review")

_FIXED = frozenset(
    {*PLAIN_ANSWERS, *NESTED_ANSWERS, "explanation", "target_words", "reviewed", "record_id"}
    | {"analysed_turns", "analysis_details", "models", "read_as"}
)
_ONLY_IN_JSON = frozenset({"turns", "labels"})
_LONGEST_CONTEXT = 30_000  # characters, so that the turns fit in a cell of a workbook


def is_ours(name: str, tasks: Collection[str] = (), in_json: bool = False) -> bool:
    """Tell whether a table of results keeps this name for a column of ours."""
    if name in _FIXED or name.startswith("labels.") or (in_json and name in _ONLY_IN_JSON):
        return True
    return any(
        name == f"gold_{task}" or (name.startswith(f"{task}_") and name.endswith(PROBABILITY))
        for task in (*TASKS, *tasks)
    )


def moved_aside(names: Collection[str], taken: Iterable[str]) -> dict[str, str]:
    """Map each of the user's names to itself or, if it is taken, to a free ``input_<name>``."""
    new_names = {name: name for name in names}
    for name in taken:
        free = f"input_{name}"
        while free in new_names or free in new_names.values():
            free = f"input_{free}"
        new_names[name] = free
    return new_names


def tasks_of(result: Result) -> list[str]:
    """Return the tasks that a result was asked about, also if it has no answer."""
    classified = (job for job in result.models or () if job not in ("explanations", "targets", "other_languages"))
    return list(dict.fromkeys([*(result.labels or ()), *classified]))


def probability_cells(result: Result, task: str) -> Fields:
    """Return a task's probability or, where its label is a list, that of each class."""
    if task not in (result.scores or {}):
        return {}
    if isinstance((result.labels or {}).get(task), list):
        return {f"{task}_{name}{PROBABILITY}": chance for name, chance in (result.scores or {})[task].items()}
    return {f"{task}{PROBABILITY}": result.probability(task)}


def answer_cells(result: Result) -> Fields:
    """Return the flat columns that people read, sort and correct."""
    labels, gold = result.labels or {}, (result.gold or {}).get("labels") or {}
    cells: Fields = {}
    for task in sorted(labels, key=lambda task: task != "sarcasm"):
        cells |= {f"labels.{task}": labels[task]} | probability_cells(result, task)
    cells["explanation"] = result.explanation
    cells["target_words"] = None if result.targets is None else target_words(result.targets)
    cells |= {name: getattr(result, name) for name in PLAIN_ANSWERS}
    cells |= {f"gold_{task}": label for task, label in gold.items() if task in tasks_of(result)}
    cells["reviewed"] = bool(result.reviewed)
    filled = {name: cell for name, cell in cells.items() if cell is not None}
    if "sarcasm" in tasks_of(result):  # so that a program finds these two even if no row has an answer
        return dict.fromkeys(SARCASM_COLUMNS) | filled
    return filled


def nested_cells(result: Result) -> dict[str, str]:
    """Return, as JSON, what the flat columns leave unsaid."""
    labels = result.labels or {}
    many_classes = {
        task: chances
        for task, chances in (result.scores or {}).items()
        if task not in labels or (chances.keys() != {"0", "1"} and not isinstance(labels[task], list))
    }
    cells: Fields = {"scores": many_classes or None, "boxes": result.boxes, "before_review": result.before_review}
    if result.targets and not _words_give_offsets(result.targets, result.spoken()[-1].text):
        cells["targets"] = result.targets
    for name, annotations in (("gold", result.gold), ("previous", result.previous)):
        if annotations and annotations.get("reviewed"):  # other annotations stand in the user's own columns
            cells[name] = annotations
    details = {"attention": result.attention, "gates": result.gates}
    cells["analysis_details"] = {name: value for name, value in details.items() if value} or None
    return {name: json.dumps(plain(cell), ensure_ascii=False) for name, cell in cells.items() if cell is not None}


def target_words(targets: Sequence[Span]) -> str:
    return "; ".join(span.text for span in targets)


def find_targets(cell: str, text: str) -> list[Span]:
    """Return where each target of a ``target_words`` cell first stands in the text.

    Raises:
        ValueError: Some words aren't in the text.
    """
    spans = []
    for words in filter(None, map(str.strip, cell.split(";"))):
        pattern = re.escape(words)
        attempts = (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", pattern)
        found = next(filter(None, (re.search(attempt, text) for attempt in attempts)), None)
        if found is None:
            raise ValueError(f"the target {words!r} is not in the text")
        spans.append(Span(*found.span(), found[0]))
    return spans


def turns_cell(turns: Sequence[Turn], with_extras: bool = False) -> str:
    """Return turns as ``Name: words`` lines or, where those would be read back otherwise, as JSON."""
    typed = "\n".join(map(str, turns))
    has_extras = with_extras and any(turn.extra for turn in turns)
    if not has_extras and parse_turns(typed) == list(turns) and typed[0] not in "[{":
        return typed
    return json.dumps([plain(turn) if with_extras else turn._asdict() for turn in turns], ensure_ascii=False)


def context_cell(turns: Sequence[Turn]) -> str:
    """Return the cell of ``analysed_turns``. The earliest turns, which no model reads, give way if it is too long."""
    while len(cell := turns_cell(turns, with_extras=True)) > _LONGEST_CONTEXT and len(turns) > 1:
        turns = turns[1 + len(turns) // 10 :]
    return cell


def _words_give_offsets(targets: Sequence[Span], text: str) -> bool:
    try:
        found = find_targets(target_words(targets), text)
    except ValueError:
        return False
    return [(span.start, span.end) for span in found] == [(span.start, span.end) for span in targets]
