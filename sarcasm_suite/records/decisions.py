"""A reviewer's decision: the answers that a person confirmed for a record, as JSON values.

A decision holds every answer, also those that were left as the model gave them. So it means the same after another
model has answered the row.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.records import columns, schema, values
from sarcasm_suite.records.parts import Fields, Label, Span
from sarcasm_suite.records.result import plain
from sarcasm_suite.records.types import Record


class Correction(NamedTuple):
    """What a reviewer changes in a record. Whatever is left out is confirmed as it stands.

    ``targets`` are words of the text, with ``;`` between targets, or the start and end of each.
    """

    labels: Mapping[str, object] = {}
    explanation: str | None = None
    targets: str | Sequence[tuple[int, int]] | None = None


def answers_of(record: Record) -> Fields:
    """Return the answers that a reviewer sees."""
    answers = {"labels": record.labels, "explanation": record.explanation or None, "targets": plain(record.targets)}
    return answers | ({} if record.boxes is None else {"boxes": plain(record.boxes)})


def are_alike(answers: Fields, others: Fields) -> bool:
    """Tell whether two sets of answers say the same, in whichever format each was stored."""

    def said(own: Fields) -> tuple[object, ...]:
        return own.get("labels") or {}, own.get("explanation"), [span["text"] for span in own.get("targets") or ()]

    return said(answers) == said(others)


def decide(record: Record, correction: Correction, earlier: Sequence[Fields] = ()) -> Fields:
    """Return the answers that a correction leaves a record with.

    Args:
        record: The row as the reviewer sees it.
        correction: What the reviewer changed.
        earlier: The row's earlier decisions, oldest first.

    Raises:
        SarcasmError: A label is no class of its task, a target isn't in the text, or a sincere row was given an
            explanation or targets.
    """
    try:
        labels = {task: _label(record, task, name) for task, name in correction.labels.items()}
        targets = None if correction.targets is None else _marked(record, correction.targets)
    except ValueError as error:
        raise SarcasmError(f"The decision can't be saved: {error}.") from None
    changed = replace(record, labels=((record.labels or {}) | labels) or None)

    if changed.sarcastic is False:  # it keeps no explanation, or a model would learn to explain sincere words
        if targets or (correction.explanation or "").strip():
            raise SarcasmError(
                "Nothing was saved, since only a sarcastic row has an explanation and targets. "
                "Set sarcasm to yes, or leave those two empty."
            )
        emptied: Fields = {name: [] for name in ("targets", "boxes") if getattr(changed, name) is not None}
        return answers_of(changed) | {"explanation": None} | emptied
    if record.sarcastic is False:
        changed = _with_what_a_no_removed(changed, [record.before_review or {}, *earlier])
    if correction.explanation is not None:
        changed = replace(changed, explanation=correction.explanation.strip())
    if targets is not None:
        changed = replace(changed, targets=targets)
    return answers_of(changed)


def with_decision(record: Record, answers: Fields | None) -> Record:
    """Return the record with a reviewer's answers or, given None, as the model left it."""
    if answers is not None:
        models_answers = record.before_review or answers_of(record)
        return replace(_with_answers(record, answers), reviewed=True, before_review=models_answers)
    if not record.reviewed:
        return record
    restored = _with_answers(record, answers_of(record) | (record.before_review or {}))
    return replace(restored, reviewed=False, before_review=None)


def _with_what_a_no_removed(record: Record, earlier: Sequence[Fields]) -> Record:
    """Give a row that is sarcastic again the explanation, targets and boxes that it last had."""
    for answers in reversed(earlier):
        if (before := _with_answers(record, answers)).sarcastic is not False or answers is earlier[0]:
            return replace(
                record,
                explanation=record.explanation or before.explanation,
                targets=record.targets or before.targets or record.targets,
                boxes=record.boxes or before.boxes or record.boxes,
            )
    return record


def _label(record: Record, task: str, name: object) -> Label | list[Label]:
    label, classes = schema.parse_label(name), (record.scores or {}).get(task)
    for own in map(str, values.classes(label)):
        if classes and own not in classes:
            raise unknown(f"class of {task}", own, classes)
    return label


def _marked(record: Record, words: str | Sequence[tuple[int, int]]) -> list[Span]:
    """Return the targets that were chosen or typed. Typed words that were marked already keep their place."""
    if not isinstance(words, str):
        if not all(0 <= start < end <= len(record.text) for start, end in words):
            raise ValueError("a target lies outside the text")
        return [Span(start, end, record.text[start:end]) for start, end in sorted(set(words))]
    marked = {span.text: replace(span, score=None) for span in record.targets or ()}
    return [marked.get(span.text, span) for span in columns.find_targets(words, record.text)]


def _with_answers(record: Record, answers: Fields) -> Record:
    targets, boxes = answers.get("targets"), answers.get("boxes")
    changed = replace(
        record,
        labels=answers.get("labels") or None,
        explanation=answers.get("explanation") or None,
        targets=targets and [span for stored in targets for span in _placed(stored, record.text)],
        boxes=boxes and schema.parse_boxes(boxes, Counter()),
    )
    if changed.sarcastic is False:
        changed = replace(changed, sarcastic_sentence=None, theme=None)
    if changed.explanation_applies is not None:
        changed = replace(changed, explanation_applies=changed.sarcastic is not False)
    return changed


def _placed(stored: Fields, text: str) -> list[Span]:
    """Return a stored target where it stands in this text, which a spreadsheet may have given other spacing."""
    if text[stored["start"] : stored["end"]] == stored["text"]:
        return [Span(stored["start"], stored["end"], stored["text"], stored.get("score"))]
    pattern = r"\s+".join(map(re.escape, stored["text"].split()))
    found = sorted(re.finditer(pattern, text), key=lambda match: abs(match.start() - stored["start"]))
    return [Span(*match.span(), match[0]) for match in found[:1]]
