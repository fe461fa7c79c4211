"""A reviewer's decision, applied to a record."""

from collections.abc import Mapping
from dataclasses import replace

from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.records import Fields, Label, Record, Span, columns, schema, values
from sarcasm_suite.records.result import plain


def decided(record: Record, labels: Mapping[str, object], explanation: str | None, targets: str | None) -> Record:
    """Return the record as reviewed. What the model said stays under ``before_review``.

    Args:
        record: The row's result.
        labels: The labels that the reviewer set.
        explanation: A new explanation, or None to leave it.
        targets: New words of the text, with ``;`` between targets, or None to leave them.

    Raises:
        SarcasmError: A label is no class of its task, or a target isn't in the text.
    """
    models_answers = record.before_review or _answers(record)
    try:
        new_labels = {task: _label(record, task, name) for task, name in labels.items()}
        changed = replace(record, labels=((record.labels or {}) | new_labels) or None)
        if explanation is not None:
            changed = replace(changed, explanation=explanation.strip() or None)
        if targets is not None:
            changed = replace(changed, targets=_spans(record, targets))
    except ValueError as error:
        raise SarcasmError(f"The decision can't be saved: {error}.") from None
    if changed.sarcastic is False:  # or a model would learn to explain sincere words
        changed = replace(changed, explanation=None, targets=changed.targets and [])
    elif record.sarcastic is False:  # an earlier no took them away
        before = _with_answers(record, models_answers)
        changed = replace(changed, explanation=changed.explanation or before.explanation)
        changed = replace(changed, targets=changed.targets or before.targets)
    return replace(_consistent(changed), reviewed=True, before_review=models_answers)


def undecided(record: Record) -> Record:
    """Return the record as the model left it."""
    restored = _with_answers(record, record.before_review) if record.before_review else record
    return replace(_consistent(restored), reviewed=False, before_review=None)


def _label(record: Record, task: str, name: object) -> Label | list[Label]:
    label, classes = schema.parse_label(name), (record.scores or {}).get(task)
    for own in map(str, values.classes(label)):
        if classes and own not in classes:
            raise unknown(f"class of {task}", own, classes)
    return label


def _spans(record: Record, words: str) -> list[Span]:
    """Words that were marked already keep their place, though they may stand in the text twice."""
    marked = {span.text: replace(span, score=None) for span in record.targets or ()}
    return [marked.get(span.text, span) for span in columns.find_targets(words, record.text)]


def _answers(record: Record) -> Fields:
    return {"labels": record.labels, "explanation": record.explanation, "targets": plain(record.targets)}


def _with_answers(record: Record, answers: Fields) -> Record:
    marked = answers.get("targets")
    targets = marked and [Span(each["start"], each["end"], each["text"], each.get("score")) for each in marked]
    labels, explanation = answers.get("labels") or None, answers.get("explanation") or None
    return replace(record, labels=labels, explanation=explanation, targets=targets)


def _consistent(record: Record) -> Record:
    if record.explanation_applies is None:
        return record
    return replace(record, explanation_applies=record.sarcastic is not False)
