"""What a reader is told of one result, on a card and in a terminal alike."""

from typing import NamedTuple

from sarcasm_suite.records import Record
from sarcasm_suite.records.wording import class_name

DEFAULT_THRESHOLD = 0.5
UNSURE_WITHIN = 0.15  # of the threshold


class LabelShown(NamedTuple):
    """A task's class in words, that class's probability, and what is to follow the two."""

    task: str
    name: str
    chance: float | None
    remark: str


def percent(share: float) -> str:
    return f"{100 * share:.0f} %"


def verdict(record: Record) -> str | None:
    """Return the answer in a word or two, or None if sarcasm wasn't asked about."""
    if record.sarcastic is not None:
        return "Sarcastic" if record.sarcastic else "Sincere"
    return "Not judged" if is_unjudged(record) else None


def is_unjudged(record: Record) -> bool:
    """Tell whether no model answered, as for a blank or broken row, or one in another language."""
    has_answer = record.labels or record.explanation or record.targets is not None or record.boxes is not None
    return record.error is not None or (record.analysis_note is not None and not has_answer)


def is_unsure(record: Record, threshold: float = DEFAULT_THRESHOLD) -> bool:
    """Tell whether the probability of sarcasm is near the threshold, and nobody has checked the row."""
    chance = record.sarcasm_probability
    return chance is not None and not record.reviewed and abs(chance - threshold) < UNSURE_WITHIN


def only_sounds_positive(record: Record) -> bool:
    """Tell whether the words are positive, and what the writer means by their sarcasm is not."""
    meant = (record.labels or {}).get("sentiment")
    return bool(record.sarcastic) and record.surface_sentiment == "positive" and meant in ("negative", "neutral")


def other_labels(record: Record) -> list[LabelShown]:
    """Return the labels that the verdict doesn't cover."""
    shown = []
    for task, label in (record.labels or {}).items():
        if task == "sarcasm" and record.sarcastic is not None:
            continue
        chances = (record.scores or {}).get(task, {})
        sounds_otherwise = task == "sentiment" and record.sarcastic and record.surface_sentiment not in (None, label)
        remark = f", though it sounds {record.surface_sentiment}" if sounds_otherwise else ""
        shown.append(LabelShown(task, class_name(label, chances), chances.get(str(label)), remark))
    return shown
