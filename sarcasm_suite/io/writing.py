"""Records to JSON Lines, JSON, CSV, TSV, xlsx, Parquet or subtitles. A file is complete or absent."""

import csv
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from sarcasm_suite._utils.files import atomic, check_not_stored
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.io import subtitle_output
from sarcasm_suite.io.readers.tables import FORMULA
from sarcasm_suite.records import Record, Turn
from sarcasm_suite.records.flat_columns import with_columns
from sarcasm_suite.records.names import is_ours
from sarcasm_suite.records.problems import Broken
from sarcasm_suite.records.turns import parse_turns

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet", *subtitle_output.SUFFIXES)

_XLSX_CELL_CHARACTERS = 32_767
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,8})\.(?!0000)[0-9]{0,5}[1-9]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(records: Iterable[Record | Broken], path: str | os.PathLike[str], *, relative_to: Path | None = None) -> None:
    """Write records in the format of the file's extension, with paths relative to the file or to another folder.

    Example:
        >>> ss.write(explainer.predict(ss.read("chats.csv")), "explained.xlsx")
    """
    path = Path(path)
    suffix = check_format(path)
    folder = (relative_to or path.parent).absolute()
    items = (record.to_dict(folder) for record in records)
    rows = (_row(record, folder) for record in records)
    with atomic(path) as partial:
        if suffix in (".xlsx", ".parquet"):
            (_write_workbook if suffix == ".xlsx" else _write_parquet)(rows, partial)
            return
        # Excel needs the byte-order mark to read a CSV as UTF-8.
        with partial.open("w", encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="") as file:
            if suffix in (".csv", ".tsv"):
                writer = csv.writer(file, delimiter="," if suffix == ".csv" else "\t", quoting=csv.QUOTE_NONNUMERIC)
                writer.writerows(map(inert, row) for row in _table(rows, typed=False))
            elif suffix in subtitle_output.SUFFIXES:
                file.writelines(subtitle_output.subtitle_lines(records, suffix))
            elif suffix == ".json":
                _write_array(items, file)
            else:
                file.writelines(json_line(item) + "\n" for item in items)


def check_format(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise unknown("file extension", path.suffix, SUFFIXES)
    check_not_stored(path)
    return path.suffix.lower()


def json_line(item: Any) -> str:
    """JSON on one line, with every control character escaped."""
    return json.dumps(item, ensure_ascii=False).translate(_ESCAPES)


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Our reader takes it off again."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F))}


def _write_array(items: Iterable[dict[str, Any]], file: IO[str]) -> None:
    file.write("[")
    for position, item in enumerate(items):
        file.write(f"{',' if position else ''}\n  {json_line(item)}")
    file.write("\n]\n")


def _table(
    rows: Iterable[dict[str, Any]], typed: bool, types: dict[str, set[type]] | None = None
) -> Iterator[list[Any]]:
    """The header, then the rows. They wait on disk, since the header isn't known until the last one.

    If ``typed``, a column of the user's that has only plain numbers holds them as numbers, so that it sorts.
    """
    types = {} if types is None else types
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for row in rows:
            for name, value in row.items():
                own = _number(value) if typed and not is_ours(name) else value
                types.setdefault(name, set()).update(() if own in (None, "") else {type(own)})
            spool.write(json.dumps(row) + "\n")
        spool.seek(0)
        yield list(types)
        numbers = {name for name, own in types.items() if typed and own and own <= {int, float}}
        for row in map(json.loads, spool):
            yield [_number(row.get(name)) if name in numbers else row.get(name) for name in types]


def _number(cell: Any) -> Any:
    """Text as a number, if that would be written the same again."""
    if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell) if "." in cell else int(cell)
    return None if cell == "" else cell


def _row(record: Record | Broken, folder: Path) -> dict[str, Any]:
    """A prediction's row has a ``reviewed`` cell, for whoever checks it."""
    row = with_columns(record, _flatten(record.to_dict(folder)))
    row = {name: json_line(value) if isinstance(value, list) else value for name, value in row.items()}
    is_prediction = not isinstance(record, Broken) and record.column_names is not None
    return row | {"reviewed": False} if is_prediction and "reviewed" not in row else row


def _flatten(item: dict[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in item.items():
        if name == "labels":
            row |= {f"labels.{task}": label for task, label in value.items()}
        elif name == "turns":
            turns = list(map(Turn.of, value))
            typed = "\n".join(map(str, turns))
            plain = parse_turns(typed) == turns and typed[0] not in "[{"
            row[name] = typed if plain else json_line([turn._asdict() for turn in turns])
            if any(turn.extra for turn in turns):
                row["turn_fields"] = json_line([dict(turn.extra) for turn in turns])
        else:
            row[name] = json_line(value) if isinstance(value, list | dict) else value
    return row


def _write_parquet(rows: Iterable[dict[str, Any]], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types: dict[str, set[type]] = {}
    header = next(table := _table(rows, typed=True, types=types))
    choices = (({bool}, pa.bool_()), ({int}, pa.int64()), ({float}, pa.float64()), ({int, float}, pa.float64()))
    schema = pa.schema((name, next((t for own, t in choices if own == types[name]), pa.string())) for name in header)
    with pq.ParquetWriter(path, schema) as file:
        while batch := list(islice(table, 10_000)):
            columns = (
                [cell if cell is None or kind != pa.string() else str(cell) for cell in cells]
                for cells, kind in zip(zip(*batch, strict=True), schema.types, strict=True)
            )
            file.write_table(pa.table(list(columns), schema=schema))


def _write_workbook(rows: Iterable[dict[str, Any]], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("records")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(_table(rows, typed=True), 1):
            cells = []
            for value in row:
                if isinstance(value, str):
                    if len(value) > _XLSX_CELL_CHARACTERS:
                        raise SarcasmError(f"Row {number} has more text than an xlsx cell holds. Write .jsonl or .csv.")
                    value = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
                    value.data_type = "s"  # text, even if it opens with "="
                cells.append(value)
            sheet.append(cells)
    finally:
        book.save(path)  # which also closes the sheet's temporary file
