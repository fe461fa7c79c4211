"""The record that is a view of one row of the user's table."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from sarcasm_suite.records import Fields, Kind, Record, schema, values
from sarcasm_suite.records.rows import Row

_READ_BY_MODELS = ("text", "turns", "speaker", "audio", "video")
_SHOWN_AS_COLUMNS = ("dialogue_id", "turn")


def view_of(row: Row, fields: Fields, kind: Kind, repairs: Counter[str], named: bool) -> Record:
    """Make a row's record. A cell that doesn't fit the field that its column is named after is simply not read.

    Raises:
        ValueError: What the models need of the row is broken, or one of our own cells is.
    """

    def build(chosen: Fields, repairs: Counter[str]) -> Record:
        return schema.build(chosen, kind, row.table.folder, repairs, named)

    try:
        record = build(fields, repairs)
    except ValueError:
        if row.table.is_results:
            raise
        fitting = {name: value for name, value in fields.items() if name in _needed(fields)}
        for name, value in fields.items():
            with suppress(ValueError):
                build(fitting | {name: value}, Counter())
                fitting[name] = value
        record, fields = build(fitting, repairs), fitting
    read = {name for field, name in row.table.columns.items() if field in fields and field not in _SHOWN_AS_COLUMNS}
    read |= {row.table.columns.get("group", ""), "id"} - {""}
    unread = {name: values.as_json(cell) for name, cell in row.cells.items() if name not in read}
    return replace(record, row=row, extra=unread)


def _needed(fields: Fields) -> tuple[str, ...]:
    """Times matter only where there is a clip to cut."""
    has_clip = not values.is_blank(fields.get("audio")) or not values.is_blank(fields.get("video"))
    return (*_READ_BY_MODELS, "start", "end") if has_clip else _READ_BY_MODELS
