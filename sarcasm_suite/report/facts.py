"""What a page needs to know of a record to sum it up, filter it and sort it."""

from sarcasm_suite.records import Fields, Record
from sarcasm_suite.records.wording import class_name, explanation_of, targets_of
from sarcasm_suite.report.cards import user_columns


def facts(record: Record) -> Fields:
    scores, spans = record.scores or {}, targets_of(record)
    binary, turn = {"0": 0.0, "1": 0.0}, record.spoken()[-1]
    lists = {task: list(map(str, own)) for task, own in (record.labels or {}).items() if isinstance(own, list)}
    return {
        "id": record.id,
        "text": record.error or str(turn),
        "explanation": explanation_of(record) or "",
        "labels": {
            task: class_name(label, scores.get(task) or (binary if label in (0, 1) else {}))
            for task, label in (record.labels or {}).items()
        },
        "lists": lists,
        "chances": {task: record.probability(task) for task in scores if task not in lists},
        "certainty": min((max(own.values()) for own in _deciding(scores) if own), default=1.0),
        "targets": [span.text for span in spans or ()],
        "columns": user_columns(record) | ({"speaker": turn.speaker} if turn.speaker else {}),
        "reviewed": bool(record.reviewed),
        **{name: getattr(record, name, None) for name in ("start", "end")},
    }


def _deciding(scores: dict[str, dict[str, float]]) -> list[dict[str, float]]:
    return [scores["sarcasm"]] if "sarcasm" in scores else list(scores.values())
