"""A table that is given to a model. Every row becomes one entry, which keeps the row for the result to join."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sarcasm_suite.errors import ColumnsUnclear, SarcasmError
from sarcasm_suite.io.readers.entry import EARLY, Entry, GivenRow, Source
from sarcasm_suite.io.readers.lookalikes import lookalikes, no_text
from sarcasm_suite.io.readers.stored_values import meant_value
from sarcasm_suite.io.readers.tables import Formula
from sarcasm_suite.io.readers.text_column import no_text_column, refuse_names_as_transcripts
from sarcasm_suite.io.readers.turn_order import time_columns
from sarcasm_suite.io.readers.turn_rows import gather_turns
from sarcasm_suite.records import Fields, names, values
from sarcasm_suite.records.joining import FILE_FIELDS
from sarcasm_suite.records.rows import Row, Table
from sarcasm_suite.records.schema import is_dialogue_id

NO_TEXT = "This row has no text."

_FILE_NAME = re.compile(r"(?!\w+://).+\.[A-Za-z][A-Za-z0-9]{1,4}")
_LETTER = re.compile(r"[^\W\d_]")


def read_rows(source: Source, rows: Callable[[], Iterable[GivenRow]], table: Table) -> Iterator[Entry]:
    """Yield an entry for each row, in order. Rows that are turns get the turns before them as context.

    Args:
        source: The file, with what the user says of it.
        rows: Gives the rows again at each call.
        table: What the file's format tells of the table.
    """
    early = list(islice(rows(), EARLY))
    if not early:
        return iter(())
    try:
        columns = choose_columns(source, [row.cells for row in early])
    except SarcasmError as error:
        raise ColumnsUnclear(str(error), dict.fromkeys(name for row in early for name in row.cells)) from None
    table = replace(table, columns=columns, folder=(source.folder or source.path.parent).absolute())
    given_names = {name for row in early for name in row.cells}
    seasons = [name for name in given_names if names.squash(name) in ("season", "seasonid")]
    for_order = [*time_columns(given_names), *seasons]

    def entries(_source: Source) -> Iterator[Entry]:
        return (entry_of(row, position, table, for_order) for position, row in enumerate(rows()))

    return gather_turns(source, {*columns, *for_order}, entries)


def choose_columns(source: Source, early: Sequence[Mapping[str, object]]) -> dict[str, str]:
    """Return the column that each field is read from. This is the one guess that is made of a table.

    A column that the user names is read as that field. One that merely has a field's name is read as it only if its
    first values look like it.

    Raises:
        SarcasmError: No column holds the text, or several could.
    """
    given = list(dict.fromkeys(name for cells in early for name in cells))
    unread = lookalikes(source, early)
    matched = names.match([name for name in given if name not in unread], source.columns, ("text", *source.columns))
    columns = {field: name for name, field in matched.items()}
    for field, path in source.columns.items():
        if field not in columns and any(names.nested(cells, path) for cells in early):
            columns[field] = path
    for task in source.tasks:
        for name in given:
            if names.squash(name) == names.squash(task) and name not in columns.values():
                columns.setdefault(f"labels.{task}", name)
    for field, name in list(columns.items()):
        if field not in source.columns and not _looks_like(field, [cells.get(name) for cells in early]):
            del columns[field]

    has_own_turns = columns.get("turns") == "turns" and "text" not in source.columns
    if "text" in columns and "turns" not in source.columns and not has_own_turns:
        columns.pop("turns", None)
    if "dialogue" in columns and columns.keys() & {"text", "turns"}:
        columns.setdefault("dialogue_id", columns.pop("dialogue"))
    if not columns.keys() & {"text", "turns"}:
        _check_transcripts(source, columns, early, given)
        columns["turns"] = columns.pop("dialogue")
    if not source.follow_paths and (named := [columns.pop(field) for field in FILE_FIELDS if field in columns]):
        source.repairs["Columns whose picture or clip is only named, and isn't opened"] += len(named)
    return columns


def entry_of(given: GivenRow, position: int, table: Table, also: Iterable[str] = ()) -> Entry:
    """Return the entry of one row. Its fields are those that ``table`` has columns for, and the columns ``also``."""
    try:
        values.check_size(given.cells)
    except ValueError as error:  # such a row can't be written either
        return Entry(given.where, {}, str(error), Row(table, position, {}))
    fields: Fields = {name: values.as_json(given.cells.get(name)) for name in also}
    try:
        for field, name in table.columns.items():
            fields[field] = meant_value(table, name, field, cell_at(given.cells, name))
    except ValueError as error:
        return Entry(given.where, fields, str(error), Row(table, position, given.cells))
    if not isinstance(fields.get("speaker"), str | list | None):
        fields["speaker"] = values.key(fields["speaker"])
    words, fault, note = fields.get("turns" if "turns" in fields else "text"), given.fault, given.note
    if isinstance(words, Formula):
        fault = "its text is a formula with no stored value; open the file in a spreadsheet and save it"
    elif values.is_blank(words):
        fields["text"] = ""
        if all(values.is_blank(fields.get(field)) for field in FILE_FIELDS):
            note = note or NO_TEXT
    return Entry(given.where, fields, fault, Row(table, position, given.cells), note=note)


def cell_at(cells: Mapping[str, object], name: str) -> object:
    """Return the cell of that name, or what a path such as ``data.body`` leads to."""
    return cells[name] if name in cells else next(iter(names.nested(cells, name)), None)


def _looks_like(field: str, cells: Iterable[object]) -> bool:
    filled = [value for value in map(values.as_json, cells) if not values.is_blank(value)]
    if field in FILE_FIELDS:
        return any(isinstance(value, str) and _FILE_NAME.fullmatch(value.strip()) for value in filled)
    if field in ("context", "turns"):  # and not a count, a date or a truth value
        return any(isinstance(value, str | list) and len(_LETTER.findall(str(value))) > 1 for value in filled)
    if field in ("start", "end"):
        return any(map(_is_seconds, filled))
    return field != "scores"


def _is_seconds(value: object) -> bool:
    try:
        values.seconds(value, "a time")
    except ValueError:
        return False
    return True


def _check_transcripts(
    source: Source, columns: Mapping[str, str], early: Sequence[Mapping[str, object]], given: Sequence[str]
) -> None:
    """Refuse a table without a text column, unless its ``dialogue`` column holds transcripts."""
    if "dialogue" not in columns:
        raise no_text(source, early)
    fields = {name: field for field, name in columns.items()}
    header = [fields.get(name, name) for name in given]
    if "speaker" in columns or is_dialogue_id(early[0].get(columns["dialogue"], "")):
        raise no_text_column(source, header, "speakers" if "speaker" in columns else "a dialogue's id")
    entries = (Entry("", {fields.get(name, name): cell for name, cell in cells.items()}) for cells in early)
    refuse_names_as_transcripts(source, header, entries)
