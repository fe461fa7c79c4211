"""A header and rows of text cells, and finding them in CSV and TSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import names

FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")  # cells that we write to CSV with an apostrophe in front

_SEPARATORS = ",\t;|"
TITLE_ROWS = 20
_Row = tuple[int, list[str]]  # first line, cells


class Formula(str):
    """A workbook's cell that holds a formula and no value for it."""


@dataclass(frozen=True)
class Table:
    """``header`` has our field names where we know them. ``rows`` can be called again to read again."""

    header: list[str]
    rows: Callable[[], Iterator[_Row]]


def open_delimited(source: Source, file: TextFile, says_table: bool) -> Table | None:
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

    def rows() -> Iterator[_Row]:
        for number, cells in file.csv_rows(separator, top, quoting=quoting, skipinitialspace=True):
            yield number, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]

    return table_of(rows, source)


def no_header(source: Source, first_row: Iterable[str]) -> SarcasmError:
    needed = "text" if source.needs_text else "id"
    return SarcasmError(
        f"{source.name} has no {needed} column. Its first row is: {some(cell[:40] for cell in first_row)}. "
        f"Add a header row, or name the column with --columns {needed}=NAME."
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
    return len(fields) if fields & (names.TEXT_FIELDS if source.needs_text else {"id"}) else 0


def table_of(rows: Callable[[], Iterator[_Row]], source: Source) -> Table:
    number, cells = next(rows())
    given = [cell.strip() for cell in cells]
    try:
        if twice := {name for name in given if name and given.count(name) > 1}:
            raise SarcasmError(f"the column {some(twice)} stands twice. Rename one.")
        matched = names.rename(given, source.columns)
        if absent := [name for field, name in source.columns.items() if field not in matched.values()]:
            raise SarcasmError(f"--columns names {some(absent)}, but the columns are {some(given)}.")
    except SarcasmError as error:
        raise SarcasmError(f"{source.line(number)}: {error}") from None
    source.column_names.update({field: name for name, field in matched.items() if names.is_ours(field)})

    def body() -> Iterator[_Row]:
        for line, row in islice(rows(), 1, None):
            stripped = [cell.strip() for cell in row]
            if any(stripped) and (stripped != given or len(given) == 1):  # joined files repeat their header
                yield line, row

    return Table([matched[name] for name in given], body)


def _quotes_are_markup(file: TextFile, skip: int) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts don't, and their quotation marks are text."""
    try:
        rows = file.csv_rows("\t", skip, skipinitialspace=True)
        swallows_rows = any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells)
    except SarcasmError:
        return False
    return not swallows_rows or len({line.count("\t") for line in islice(file.lines(), skip, None) if line.strip()}) > 1
