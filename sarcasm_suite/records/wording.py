"""A record's answers in words, for a terminal, a page or subtitles."""

from collections.abc import Iterator, Mapping

from sarcasm_suite.records.parts import Span
from sarcasm_suite.records.types import Record


def label_text(record: Record) -> Iterator[str]:
    """``sarcasm: yes (93 %)`` for each label."""
    for task, label in (record.labels or {}).items():
        chances = (record.scores or {}).get(task, {})
        chance = f" ({100 * chances[str(label)]:.0f} %)" if str(label) in chances else ""
        yield f"{task}: {class_name(label, chances)}{chance}"


def class_name(label: object, classes: Mapping[str, float]) -> str:
    if isinstance(label, list):
        return ", ".join(map(str, label)) or "none"
    return {"0": "no", "1": "yes"}.get(str(label), str(label)) if classes.keys() == {"0", "1"} else str(label)


def explanation_of(record: Record) -> str | None:
    """The explanation, unless the turn was judged sincere."""
    return None if record.explanation_applies is False else record.explanation


def targets_of(record: Record) -> list[Span] | None:
    """The targets, unless the turn was judged sincere."""
    return None if record.sarcastic is False else record.targets
