"""A reviewer's decision, applied to a record."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.records import Post, Span, as_dialogue, schema, values


def decided(record: Any, labels: Mapping[str, Any], explanation: str | None, targets: str | None) -> Any:
    """The record as reviewed. What the model said stays under ``before_review``."""
    first = record.extra.get("before_review") or _annotations(record)
    now = _annotations(record)
    try:
        now["labels"] = (now["labels"] or {}) | {task: _label(record, task, name) for task, name in labels.items()}
        if explanation is not None:
            now["explanation"] = explanation.strip()
        if targets is not None:
            text, known = as_dialogue(record).turns[-1].text, {span.text: span for span in record.targets or ()}
            words = filter(None, map(str.strip, targets.split(";")))
            spans = [known.get(each) or schema.parse_spans([each], text, Counter())[0] for each in words]
            now["targets"] = [{"start": span.start, "end": span.end, "text": span.text} for span in spans]
    except ValueError as error:
        raise SarcasmError(f"The decision can't be saved: {error}.") from None
    if now["labels"].get("sarcasm") == 0:  # or a model would learn to explain sincere words
        now |= {"explanation": None, "targets": now["targets"] and []}
    elif (record.labels or {}).get("sarcasm") == 0:  # an earlier no took them away
        now |= {name: first.get(name) for name in ("explanation", "targets") if not now[name]}
    changed = _with(record, now)
    return replace(changed, extra=changed.extra | {"reviewed": True, "before_review": first})


def undecided(record: Any) -> Any:
    """The record as the model left it."""
    restored = _with(record, record.extra.get("before_review") or _annotations(record))
    extra = {name: value for name, value in restored.extra.items() if name != "before_review"}
    return replace(restored, extra=extra | {"reviewed": False})


def _label(record: Any, task: str, name: Any) -> Any:
    label, classes = schema.parse_label(name), (record.scores or {}).get(task)
    for own in map(str, values.classes(label)):
        if classes and own not in classes:
            raise unknown(f"class of {task}", own, classes)
    return label


def _annotations(record: Any) -> dict[str, Any]:
    spans = record.targets and [
        {k: v for k, v in asdict(span).items() if v not in (None, {})} for span in record.targets
    ]
    return {"labels": record.labels, "explanation": record.explanation, "targets": spans}


def _with(record: Any, annotations: Mapping[str, Any]) -> Any:
    labels, targets, extra = annotations.get("labels"), annotations.get("targets"), dict(record.extra)
    if "explanation_applies" in extra:
        extra["explanation_applies"] = (labels or {}).get("sarcasm") != 0
    record = replace(record, labels=labels or None, explanation=annotations.get("explanation") or None, extra=extra)
    if isinstance(record, Post):
        return replace(record, targets=targets and [Span(**each) for each in targets])
    return record if targets is None else replace(record, extra=extra | {"targets": targets})
