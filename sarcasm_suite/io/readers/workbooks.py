"""xlsx files. Only cells that hold something are looked at, however far a sheet's formatting reaches."""

import datetime
import re
import zipfile
import zlib
from bisect import bisect_right
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import open_archive
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.io.readers import tables
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet
    from openpyxl.worksheet._reader import WorkSheetParser


def open_workbook(source: Source) -> tables.Sheet:
    """The one sheet that has a header."""
    import openpyxl

    open_archive(source.path).close()
    try:
        with source.path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True)
            sheets = {sheet.title: _rows(sheet) for sheet in book.worksheets}
    except (KeyError, IndexError, ValueError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error):
        raise SarcasmError(f"{source.name} isn't an xlsx workbook. If it is a zipped data set, unpack it.") from None
    early = {title: [cells for _, cells in rows[: tables.TITLE_ROWS]] for title, rows in sheets.items()}
    tops = {title: top for title, rows in early.items() if (top := tables.find_header(rows, source)) is not None}
    if not tops:
        only = {title: tables.find_only_column(rows, source) for title, rows in early.items()}
        is_narrow = {title: all(sum(map(bool, row)) == 1 for row in rows) for title, rows in early.items()}
        tops = {title: top for title, top in only.items() if top is not None and is_narrow[title]}
    if len(tops) > 1:
        raise SarcasmError(f"{source.name} has records on several sheets ({some(tops)}). Save each as its own file.")
    if not tops:
        raise tables.no_header(source, next((row for rows in early.values() for row in rows), []))
    title, top = tops.popitem()
    return tables.sheet_of(source, lambda: iter(sheets[title][top:]), is_workbook=True)


def _rows(sheet: "ReadOnlyWorksheet") -> list[tuple[int, list[str]]]:
    """The rows that hold anything, with their numbers. A cell that is merged down several belongs to each."""
    parser = _parser(sheet)
    with parser.source:
        cells = ((number, {cell["column"]: _text(cell["value"]) for cell in row}) for number, row in parser.parse())
        filled = {number: own for number, row in cells if (own := {at: text for at, text in row.items() if text})}
    numbers, width = sorted(filled), max(map(max, filled.values()), default=0)
    if len(numbers) * width > limits.WORKBOOK_CELLS:
        raise SarcasmError(f"The sheet {sheet.title} is over the limit of {limits.WORKBOOK_CELLS:,} cells.")
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        if text := filled.get(merged.min_row, {}).get(merged.min_col):
            for number in numbers[bisect_right(numbers, merged.min_row) : bisect_right(numbers, merged.max_row)]:
                filled[number][merged.min_col] = text
    return [(number, [filled[number].get(at, "") for at in range(1, width + 1)]) for number in numbers]


def _parser(sheet: "ReadOnlyWorksheet") -> "WorkSheetParser":
    """openpyxl's own parser. Its public readers either make every cell of a merged range or tell of no merges, and
    neither tells a formula that was never worked out from an empty cell."""
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Element) -> Fields:
            cell, formula = super().parse_cell(element), element.find(FORMULA_TAG)
            if formula is not None and cell["value"] is None and element.get("t") != "str":
                cell["value"] = tables.Formula(f"={formula.text or ''}")
            return cell

    book = sheet.parent
    return Parser(
        sheet._get_source(), sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
    )


def _text(value: object) -> str:
    if isinstance(value, tables.Formula):
        return value
    if isinstance(value, str | None):
        return re.sub("\r\n?|_x000D_\n?", "\n", value or "")
    shown = value.total_seconds() if isinstance(value, datetime.timedelta) else value
    cell = tables.TypedCell(int(shown) if isinstance(shown, float) and shown.is_integer() else shown)
    cell.value = value
    return cell
