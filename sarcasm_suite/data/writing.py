"""Records to JSON Lines, JSON, CSV, TSV or xlsx. A file is complete or absent."""

import csv
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from sarcasm_suite._utils.files import atomic, check_not_stored
from sarcasm_suite.data.problems import Broken
from sarcasm_suite.data.readers.tables import FORMULA
from sarcasm_suite.data.records import Record, Turn
from sarcasm_suite.data.turns import parse_turns
from sarcasm_suite.errors import SarcasmError, unknown

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx")

_XLSX_CELL_CHARACTERS = 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(records: Iterable[Record | Broken], path: str | os.PathLike[str]) -> None:
    """Write records in the format of the file's extension, with paths relative to the file.

    Example:
        >>> ss.write(explainer.predict(ss.read("chats.csv")), "explained.xlsx")
    """
    path = Path(path)
    suffix = check_format(path)
    items = (record.to_dict(path.absolute().parent) for record in records)
    with atomic(path) as partial:
        if suffix == ".xlsx":
            _write_workbook(items, partial)
            return
        # Excel needs the byte-order mark to read a CSV as UTF-8.
        with partial.open("w", encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="") as file:
            if suffix in (".csv", ".tsv"):
                writer = csv.writer(file, delimiter="," if suffix == ".csv" else "\t", quoting=csv.QUOTE_NONNUMERIC)
                writer.writerows(map(inert, row) for row in _table(items))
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


def _table(items: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
    """The header, then the rows. They wait on disk, since the header isn't known until the last one."""
    header: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for item in items:
            row = _flatten(item)
            header |= dict.fromkeys(row)
            spool.write(json.dumps(row) + "\n")
        spool.seek(0)
        yield list(header)
        for row in map(json.loads, spool):
            yield [row.get(name) for name in header]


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


def _write_workbook(items: Iterable[dict[str, Any]], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("records")
    try:
        for number, row in enumerate(_table(items), 1):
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
