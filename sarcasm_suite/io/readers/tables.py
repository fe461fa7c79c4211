"""A header and rows of text cells, and finding them in CSV and TSV."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import ColumnsUnclear, SarcasmError, argument, some
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import names

_SEPARATORS = ",\t;|"
TITLE_ROWS = 20
_Row = tuple[int, list[str]]  # first line, cells


class Formula(str):
    """A workbook's cell that holds a formula and no value for it."""


class TypedCell(str):
    """A workbook's cell as text, which remembers the number, date or truth value that it was."""

    value: object


@dataclass(frozen=True)
class Sheet:
    """A header and its rows, as they stand in the file. ``rows`` can be called again to read again."""

    header: list[str]
    header_line: int
    rows: Callable[[], Iterator[_Row]]
    is_workbook: bool

    @cached_property
    def filled_columns(self) -> dict[int, str]:
        """Each column's name by its place. Of those without a name, the first stays so and empty ones are left out."""
        named = {index: name for index, name in enumerate(self.header) if name.strip()}
        filled = {index for _, cells in self.rows() for index, cell in enumerate(cells) if cell and index not in named}
        return dict(sorted((named | {index: f"column {index + 1}" if index else "" for index in filled}).items()))


def open_delimited(source: Source, file: TextFile, says_table: bool) -> Sheet | None:
    """The table in a text file, or None if no early line is a header. The header decides the separator."""
    lines = file.head().split("\n")[:TITLE_ROWS]
    readings = [
        max(
            ((next(csv.reader([line], delimiter=each, skipinitialspace=True), []), each) for each in _SEPARATORS),
            key=lambda reading: _header_strength(reading[0], source),
        )
        for line in lines
    ]
    top = find_header([cells for cells, _ in readings], source)
    if top is None:
        return None
    (header, separator), titled = readings[top], any(map(str.strip, lines[:top]))
    if titled and not says_table and _header_strength(header, source) < 2:
        return None  # a line of prose that happens to hold a word such as "post"
    quoting = csv.QUOTE_MINIMAL if separator != "\t" or _quotes_are_markup(file, top) else csv.QUOTE_NONE

    is_padded = f"{separator} " in lines[top]  # as in "id, text"; elsewhere a cell's leading space is its own
    return sheet_of(lambda: file.csv_rows(separator, top, quoting=quoting, skipinitialspace=is_padded))


def no_header(source: Source, first_row: Sequence[str]) -> SarcasmError:
    needed = "text" if source.needs_text else "id"
    return ColumnsUnclear(
        f"{source.name} has no {needed} column. Its first row is: {some(cell[:40] for cell in first_row)}. "
        f"Add a header row, or name the column with {argument('columns', f'{needed}=NAME')}.",
        first_row,
    )


def find_header(rows: list[list[str]], source: Source) -> int | None:
    """The first row that names the text column, unless it is a title: a narrower row above one that names more."""
    found = [(number, row, strength) for number, row in enumerate(rows) if (strength := _header_strength(row, source))]
    for number, row, strength in found:
        lone = sum(bool(cell.strip()) for cell in row) == 1
        if not any(n > number and other > strength and (lone or len(later) > len(row)) for n, later, other in found):
            return number
    return None


def _header_strength(cells: list[str], source: Source) -> int:
    """How many fields a row names, or 0 if it lacks the one that is needed."""
    fields = {names.field_for(cell, source.columns) for cell in cells if len(cell) < 80} - {None}
    if "read_as" in cells and "reviewed" in cells:  # our results, whose rows name their own text column
        return len(cells)
    return len(fields) if fields & (names.TEXT_FIELDS if source.needs_text else {"id"}) else 0


def sheet_of(rows: Callable[[], Iterator[_Row]], is_workbook: bool = False) -> Sheet:
    """Take the first row as the header. Empty rows and repeats of the header, as in joined files, are no rows."""
    header_line, header = next(rows())
    names = [cell.strip() for cell in header]

    def body() -> Iterator[_Row]:
        for line, row in islice(rows(), 1, None):
            stripped = [cell.strip() for cell in row]
            if any(stripped) and (stripped != names or len(names) == 1):
                yield line, row

    return Sheet(list(map(str, header)), header_line, body, is_workbook)


def _quotes_are_markup(file: TextFile, skip: int) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts don't, and their quotation marks are text."""
    try:
        rows = file.csv_rows("\t", skip, skipinitialspace=True)
        swallows_rows = any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells)
    except SarcasmError:
        return False
    return not swallows_rows or len({line.count("\t") for line in islice(file.lines(), skip, None) if line.strip()}) > 1
