"""xlsx, with a frozen header, filters, and columns as wide as their content."""

import datetime
import math
import re
from collections import Counter
from decimal import Decimal
from itertools import islice
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._write_only import WriteOnlyWorksheet

from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.io.writers.sheets import Sheet, as_text
from sarcasm_suite.io.writers.workbook_limits import MOST_CHARACTERS, check_row, fits_in_cell
from sarcasm_suite.records import columns

_MOST_DIGITS = 15  # that Excel keeps of a number
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDEST, _ROWS_MEASURED = 60, 200
_FOR_MACHINES = (*columns.NESTED_ANSWERS, "analysed_turns", "analysis_details", "models", "read_as")
_READ_BY_MODELS = {"analysed_turns"}
_WRAPPED, _BOLD = Alignment(wrap_text=True, vertical="top"), Font(bold=True)


def write_workbook(sheet: Sheet, path: Path) -> None:
    shortened: Counter[str] = Counter()
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("records")
    page.freeze_panes = "A2"
    page.auto_filter.ref = f"A1:{get_column_letter(max(len(sheet.header), 1))}{sheet.length + 1}"
    widths = _widths(sheet)
    for number, width in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(number)].width = width
    try:
        header = [_cell(page, name) for name in sheet.header]
        for cell in header:
            cell.font = _BOLD
        page.append(header)
        for number, row in enumerate(sheet.rows(), 1):
            named = dict(zip(sheet.header, row, strict=True))
            named |= {name: _shortened(name, named[name], shortened) for name in sheet.our_names - _READ_BY_MODELS}
            check_row(number, named)
            cells = [_cell(page, value) for value in named.values()]
            for cell, width in zip(cells, widths, strict=True):
                if width == _WIDEST:
                    cell.alignment = _WRAPPED
            page.append(cells)
    finally:
        book.save(path)  # which also closes the sheet's temporary file
    log_counts(shortened)


def _shortened(name: str, answer: object, remarks: Counter[str]) -> object:
    """Make an answer of ours fit its cell. Its length is known only after the models have run, too late to fail."""
    if not isinstance(answer, str) or fits_in_cell(answer):
        return answer
    if name in _FOR_MACHINES or name == "target_words":  # a part of these couldn't be read again
        remarks[f"Cells of {name} that are too long for xlsx, and are left empty (other formats hold them)"] += 1
        return None
    remarks[f"Cells of {name} that are too long for xlsx, and are cut (other formats hold them)"] += 1
    return answer.encode("utf-16-le", "replace")[: 2 * (MOST_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"


def _widths(sheet: Sheet) -> list[int]:
    early = list(islice(sheet.rows(), _ROWS_MEASURED))
    widths = []
    for index, name in enumerate(sheet.header):
        lengths = [len(str(row[index])) for row in early if row[index] is not None and name not in _FOR_MACHINES]
        widths.append(min(max([len(name) + 2, *lengths]) + 2, _WIDEST))  # the header shares its cell with a filter
    return widths


def _cell(page: WriteOnlyWorksheet, value: object) -> Cell:
    if not _has_a_type(value):
        cell = WriteOnlyCell(page, _NOT_IN_XML.sub("\ufffd", as_text(value)))
        cell.data_type = "s"  # text, even if it opens with "="
        return cell
    if isinstance(value, float):
        cell = WriteOnlyCell(page, repr(value))  # openpyxl would round a float to 16 digits
        cell.data_type = "n"
        return cell
    cell = WriteOnlyCell(page, value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        cell.number_format = "yyyy-mm-dd"
    return cell


def _has_a_type(value: object) -> bool:
    """Tell whether a workbook can hold the value as what it is. It would round a long id, and has no time zones."""
    if isinstance(value, int):
        return abs(value) < 10**_MOST_DIGITS
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.as_tuple().digits) <= _MOST_DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, datetime.date) and value.year < 1900:
        return False
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    return value is None or (is_time and getattr(value, "tzinfo", None) is None)
