"""Columns that a sheet can sort by. They repeat what a record's nested fields say, so reading drops them again."""

import json
from dataclasses import replace
from itertools import takewhile
from typing import Any, TypeVar

from sarcasm_suite.records.names import squash

R = TypeVar("R", bound=Any)  # a record

_SUFFIX = "_probability"


def probability(record: Any, task: str) -> float | None:
    """That of yes for a yes-or-no task, and otherwise that of the record's label."""
    chances = (record.scores or {}).get(task, {})
    return chances.get("1" if chances.keys() == {"0", "1"} else str((record.labels or {}).get(task)))


def target_words(record: Any) -> list[str] | None:
    return None if record.targets is None else [str(span.text) for span in record.targets]


def with_columns(record: Any, row: dict[str, Any]) -> dict[str, Any]:
    """A record's row, with its input's own columns after its id, and the flat ones before its scores."""
    if not hasattr(record, "extra"):  # it is broken
        return row
    flat = flat_columns(record)
    row = {f"column {name}" if name in flat else name: value for name, value in row.items()}
    before = dict(takewhile(lambda pair: pair[0] != "scores", row.items()))
    return {"id": record.id} | own_columns(record) | before | flat | row


def flat_columns(record: Any) -> dict[str, Any]:
    """A probability for each task, the targets' words and the gold labels."""
    columns: dict[str, Any] = {f"{task}{_SUFFIX}": probability(record, task) for task in record.scores or {}}
    if (words := target_words(record)) is not None:
        columns["target_words"] = "; ".join(words)
    for task in (task for task in record.scores or {} if isinstance((record.labels or {}).get(task), list)):
        del columns[f"{task}{_SUFFIX}"]
        columns |= {f"{task}_{name}{_SUFFIX}": chance for name, chance in record.scores[task].items()}
    gold = record.extra.get("gold")
    if isinstance(gold, dict) and isinstance(gold.get("labels"), dict):
        columns |= {f"gold_{task}": label for task, label in gold["labels"].items()}
    return columns


def own_columns(record: Any) -> dict[str, Any]:
    """The columns of a model's input that became fields of ours, under the names that they had."""
    if record.column_names is None:
        return {}
    turns, names = getattr(record, "turns", None), record.column_names
    columns = {}
    if turns:
        columns[names.get("text", "text")] = turns[-1].text
        columns |= {names.get("speaker", "speaker"): turns[-1].speaker} if turns[-1].speaker else {}
    dialogue = record.extra.get("dialogue_id", record.id if "id" not in names else None)
    held = {"dialogue": dialogue, "dialogue_id": dialogue} if "text" in names and turns else {}
    held |= {field: getattr(record, field, None) for field in ("id", "text", "group", "start", "end")}
    return columns | {
        names[field]: value
        for field, value in held.items()
        if value is not None and field in names and (field.startswith("dialogue") or squash(names[field]) != field)
    }


def without_flat_columns(record: R) -> R:
    """A record as it was before it was written to a table. A column that was edited stays, as any other."""
    if not any(name.endswith(_SUFFIX) or name.startswith(("target_", "gold_")) for name in record.extra):
        return record
    repeated = {name for name, value in flat_columns(record).items() if _same(record.extra.get(name), value)}
    return replace(record, extra={name: value for name, value in record.extra.items() if name not in repeated})


def _same(cell: Any, value: Any) -> bool:
    value = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    if isinstance(value, float | int):
        return str(cell).replace(",", ".") in (str(value), f"{value:g}", str(float(value)))
    return (cell or "").strip() == (value or "").strip() if isinstance(cell, str | None) else False
