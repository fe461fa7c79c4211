"""What a page's scripts need to know of a record to sum it up, filter it and sort it."""

from typing import TypedDict

from sarcasm_suite.records import Record, values
from sarcasm_suite.records.problems import ADDED_BY_READERS
from sarcasm_suite.records.wording import class_name, explanation_of
from sarcasm_suite.report.answers import DEFAULT_THRESHOLD, is_unjudged, is_unsure, only_sounds_positive

_YES_OR_NO = {"0": 0.0, "1": 0.0}
_OPENING_CHARACTERS = 40
_WORDS = ("id", "text", "context", "before", "sentence", "explanation")


class Facts(TypedDict, total=False):
    """One row. What is unknown or doesn't apply is left out, which keeps a large report small."""

    id: str
    text: str
    context: str  # the earlier turns, if they aren't rows themselves
    before: str  # how the turn before opens, by which a row knows that it follows the one above it
    sentence: str
    speaker: str
    chat: str
    explanation: str
    theme: str
    sarcastic: bool
    labels: dict[str, str]
    chances: dict[str, float]
    certainty: float
    columns: dict[str, str]
    unjudged: bool
    unsure: bool
    sounds_positive: bool
    reviewed: bool
    start: float
    end: float


def facts(record: Record, threshold: float = DEFAULT_THRESHOLD) -> Facts:
    """Return a record's facts. ``threshold`` is the probability from which it would be sarcastic."""
    *earlier, turn = record.spoken()
    scores, labels = record.scores or {}, record.labels or {}
    known: Facts = {
        "id": record.id,
        "text": record.error or turn.text,
        "labels": {task: _label_name(label, scores.get(task)) for task, label in labels.items()},
        "chances": {
            task: chance
            for task in scores
            if not isinstance(labels.get(task), list) and (chance := record.probability(task)) is not None
        },
        "columns": user_columns(record),
        "reviewed": bool(record.reviewed),
    }
    optional = {
        "context": None if is_one_of_many_turns(record) else "\n".join(map(str, earlier)) or None,
        "before": earlier[-1].text[:_OPENING_CHARACTERS] if earlier else None,
        "sentence": record.sarcastic_sentence,
        "speaker": turn.speaker or None,
        "chat": chat_of(record),
        "explanation": explanation_of(record) or None,
        "theme": record.theme if record.sarcastic is not False else None,
        "sarcastic": record.sarcastic,
        "certainty": _certainty(record, threshold),
        "unjudged": is_unjudged(record) or None,
        "unsure": is_unsure(record, threshold) or None,
        "sounds_positive": only_sounds_positive(record) or None,
        "start": getattr(record, "start", None),
        "end": getattr(record, "end", None),
    }
    return known | {name: value for name, value in optional.items() if value is not None}  # type: ignore[return-value]


def facts_for_rates(record: Record, threshold: float) -> Facts:
    """Return only what the rates need of a row that the report leaves out, and so none of its words."""
    whole = facts(record, threshold)
    return {name: value for name, value in whole.items() if name not in _WORDS}  # type: ignore[return-value]


def chat_of(record: Record) -> str | None:
    """Return the name of the conversation that a record is one turn of."""
    name = (record.row and record.row.cell("dialogue_id")) or record.extra.get("dialogue_id")
    return _as_text(name) or None


def is_one_of_many_turns(record: Record) -> bool:
    """Tell whether the turns before a record's own are rows too."""
    row = record.row
    return chat_of(record) is not None or bool(row and row.turn and "turns" not in row.table.columns)


def user_columns(record: Record) -> dict[str, str]:
    """Return what came with the record, as text, but for its id, words, speaker, chat and times."""
    if record.row is None:
        cells = {"group": record.group, **record.extra}
        shown_anyway = {"dialogue_id", "text", *ADDED_BY_READERS}
    else:
        cells = dict(record.row.cells)
        fields = ["id", "text", "turns", "context", "speaker", "dialogue_id"]
        fields += ["start", "end"] if getattr(record, "start", None) is not None else []
        shown_anyway = {record.row.table.columns.get(field, "") for field in fields}
    texts = {name: _as_text(cell) for name, cell in cells.items() if name not in shown_anyway}
    return {name: text for name, text in texts.items() if text and (name, text) != ("id", record.id)}


def _as_text(cell: object) -> str:
    """Return a single value as text, and nothing for a list or a blank."""
    value = values.as_json(cell)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _label_name(label: object, chances: dict[str, float] | None) -> str:
    return class_name(label, chances or (_YES_OR_NO if label in (0, 1) else {}))


def _certainty(record: Record, threshold: float) -> float | None:
    """Return how far the model was from deciding otherwise, for sorting."""
    if record.sarcasm_probability is not None:
        return round(abs(record.sarcasm_probability - threshold), 4)
    return min((max(chances.values()) for chances in (record.scores or {}).values() if chances), default=None)
