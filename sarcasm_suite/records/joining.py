"""A result joined back to its row: the user's cells as they came, and then ours."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from sarcasm_suite.records import columns, read_as, values
from sarcasm_suite.records.parts import Fields
from sarcasm_suite.records.result import Result, plain
from sarcasm_suite.records.rows import Row, Table

FILE_FIELDS = ("image", "audio", "video")
# What is read from the user's own cells when results are opened again, beside the words.
PLACE_FIELDS = ("split", "group", "start", "end", *FILE_FIELDS)

_ANSWERS_IN_JSON = ("turns", "labels", "explanation", *columns.PLAIN_ANSWERS, *columns.NESTED_ANSWERS)
_LAST_COLUMNS = (
    *("explanation", "target_words", *columns.PLAIN_ANSWERS, "gold_", "reviewed", "analysed_turns"),
    *(*columns.NESTED_ANSWERS, "analysis_details", "models", "read_as"),
)


class Joined(NamedTuple):
    """One row of a sheet. ``table`` is where the user's cells came from, and ``names`` has their names here."""

    theirs: Fields
    ours: Fields
    table: Table = Table()
    names: Mapping[str, str] = {}


def is_result(record: Result) -> bool:
    """Tell whether a record is written as a row of results, and not as a row of a data set."""
    return record.row is not None or record.models is not None


def sheet_row(result: Result, folder: Path | None) -> Joined:
    """Return a result as a row of a sheet that lies in ``folder``."""
    row = result.row or _row_of_record(result, folder)
    cells = _users_cells(result, row)
    tasks = columns.tasks_of(result)
    names = columns.moved_aside(cells, [name for name in cells if columns.is_ours(name, tasks)])
    ours = _id_cell(result, cells) | columns.answer_cells(result)
    if result.error is None and not _cells_hold_the_words(result, row):
        ours["analysed_turns"] = columns.context_cell(result.spoken())
    ours |= columns.nested_cells(result)
    if result.models:
        ours["models"] = read_as.pairs_to_text(result.models)
    ours["read_as"] = read_as.to_cell(_settings(result, row, names, folder))
    return Joined({names[name]: cell for name, cell in cells.items()}, ours, row.table, names)


def in_sheet_order(names: Iterable[str]) -> list[str]:
    """Sort our columns, so that their order doesn't depend on which row first had each."""

    def place(name: str) -> int:
        key = "gold_" if name.startswith("gold_") else name
        if key in _LAST_COLUMNS:
            return _LAST_COLUMNS.index(key)
        return -2 if name in ("id", "record_id") else -1

    return sorted(names, key=place)


def json_object(record: Result, folder: Path | None) -> Fields:
    """Return a record as JSON values: after its row's cells if it has a row, and otherwise before its ``extra``."""
    own = record.own_fields(folder)
    if record.row is None:
        if record.error is not None:
            own = {name: own[name] for name in ("id", "error")}
        ours = own.keys() | ({"reviewed"} if record.is_guess else set())  # or the user's field would vouch for a guess
        names = columns.moved_aside(record.extra.keys(), ours & record.extra.keys())
        return own | {names[name]: plain(value, folder) for name, value in record.extra.items()}

    cells, tasks = _users_cells(record, record.row), columns.tasks_of(record)
    answers = {name: own[name] for name in (*_ANSWERS_IN_JSON, "attention", "gates", "reviewed") if name in own}
    if "text" in own and not _cells_hold_the_words(record, record.row):
        answers["analysed_turns"] = columns.context_cell(record.spoken())
    if record.error is not None:
        answers = {"analysis_note": record.analysis_note} | ({} if "error" in cells else {"error": record.error})
    taken = [name for name in cells if name in answers or columns.is_ours(name, tasks, in_json=True)]
    names = columns.moved_aside(cells, taken)
    answers |= {"models": dict(record.models)} if record.models else {}
    answers["read_as"] = read_as.to_cell(_settings(record, record.row, names, folder) | {"shape": "json"})
    return {names[name]: values.as_json(cell) for name, cell in cells.items()} | _id_cell(record, cells) | answers


def _users_cells(result: Result, row: Row) -> Fields:
    """Return the row's cells, and any field that was added to ``extra`` since it was read."""
    return dict(row.cells) | {name: value for name, value in result.extra.items() if name not in row.cells}


def _id_cell(result: Result, cells: Fields) -> dict[str, str]:
    if "id" not in cells:
        return {"id": result.id}
    return {} if _as_text(cells["id"]) == result.id else {"record_id": result.id}


def _as_text(cell: object) -> str | None:
    try:
        return "" if values.is_blank(cell := values.as_json(cell)) else values.prose(cell, "")
    except ValueError:
        return None


def _cells_hold_the_words(result: Result, row: Row) -> bool:
    """Tell whether the row's own cells give the very turns that the models read."""
    turns = result.spoken()
    if "turns" in row.table.columns:
        return _as_text(row.cell("turns")) == columns.turns_cell(turns, with_extras=True)
    if len(turns) > 1 or turns[0].extra or row.table.columns.get("text") not in row.cells:
        return False
    speaker = _as_text(row.cell("speaker")) if hasattr(result, "turns") else ""
    return (speaker, _as_text(row.cell("text"))) == (turns[0].speaker, values.prose(turns[0].text, "text"))


def _settings(result: Result, row: Row, names: Mapping[str, str], folder: Path | None) -> dict[str, str]:
    """Return what ``read_as`` says: the column of each field that the record took from its row."""
    used = ["text", "turns", "speaker", "dialogue_id"]
    used += [field for field in PLACE_FIELDS if getattr(result, field, None) is not None]
    settings = {field: names[name] for field, name in row.table.columns.items() if field in used and name in names}
    if settings.keys() & set(FILE_FIELDS) and (start := plain(row.table.folder, folder)) != ".":
        settings["folder"] = start
    if not hasattr(result, "turns"):
        settings["kind"] = "posts"
    if result.error is not None:
        settings["answered"] = "no"
    return settings


def _row_of_record(result: Result, folder: Path | None) -> Row:
    """Make a row for a result whose input was no table, from what that input held."""
    own, last = result.own_fields(folder), result.spoken()[-1]
    cells: Fields = {"id": result.id} | ({"speaker": last.speaker} if last.speaker else {}) | {"text": last.text}
    cells |= {field: own[field] for field in PLACE_FIELDS if field in own}
    table = Table({field: field for field in cells}, folder or Path.cwd())
    gold = dict(result.gold or {})
    if not gold.get("reviewed"):
        labels = gold.pop("labels", None) or {}
        cells |= {task: label for task, label in labels.items() if task not in columns.tasks_of(result)} | gold
    for name, value in result.extra.items():
        if name in cells and cells[name] != value:
            cells[columns.moved_aside([*cells, *result.extra], [name])[name]] = value
    return Row(table, 0, cells)
