"""A data set as a table has flat columns beside its nested ones, so that a sheet can sort by them."""

import json
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

from sarcasm_suite.records import columns
from sarcasm_suite.records.parts import Fields
from sarcasm_suite.records.result import Result

R = TypeVar("R", bound=Result)


def with_flat_columns(record: Result, row: Fields) -> Fields:
    """Return a record's row with the flat columns before its scores."""
    flat = _flat_columns(record)
    names = columns.moved_aside(row, flat.keys() & row.keys())
    row = {names[name]: value for name, value in row.items()}
    before_scores = dict(takewhile(lambda pair: pair[0] != "scores", row.items()))
    return before_scores | flat | row


def without_flat_columns(record: R) -> R:
    """Return a record as it was before it was written to a table. Corrected ``target_words`` become its targets.

    Raises:
        ValueError: The corrected words aren't in the text.
    """
    if not any(name.endswith(columns.PROBABILITY) or name.startswith(("target_", "gold_")) for name in record.extra):
        return record
    extra, flat, targets = dict(record.extra), _flat_columns(record), record.targets
    for name, value in flat.items():
        if name in extra and _same(extra[name], value):
            del extra[name]
    if "target_words" in flat and "target_words" in extra:
        targets = columns.find_targets(str(extra.pop("target_words") or ""), record.spoken()[-1].text)
    return replace(record, extra=extra, targets=targets)


def _flat_columns(record: Result) -> Fields:
    flat: Fields = {}
    for task in record.scores or {}:
        flat |= columns.probability_cells(record, task)
    if record.targets is not None:
        flat["target_words"] = columns.target_words(record.targets)
    if isinstance(gold := (record.gold or {}).get("labels"), dict):
        flat |= {f"gold_{task}": label for task, label in gold.items()}
    return flat


def _same(cell: object, value: float | str | list[object] | None) -> bool:
    if isinstance(value, float | int):
        return str(cell).replace(",", ".") in (str(value), f"{value:g}", str(float(value)))
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value or ""
    return isinstance(cell, str | int | float | None) and str("" if cell is None else cell).strip() == text.strip()
