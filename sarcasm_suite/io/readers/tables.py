"""A header and rows of text cells, and finding them in CSV and TSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import ColumnsUnclear, SarcasmError, argument, some
from sarcasm_suite.io.readers import surveys
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import names

_SEPARATORS = ",\t;|"
TITLE_ROWS = 20
_LONGEST_NAME_SHOWN = 500
# What the only column of a file is called, if its first line is a header and not a post.
_NAME_OF_WORDS = re.compile(
    r"(customer|user|product)?(review|comment|feedback|response|answer|reply|remark|body|headline|description|verbatim)"
    r"s?(text|body|content)?|(text|tweet|post|message|sentence)s"
)
_HAS_CELLS = re.compile(r"[,;](?! )|[\t|]")
_Row = tuple[int, list[str]]  # first line, cells


class Formula(str):
    """A workbook's cell that holds a formula and no value for it."""


class TypedCell(str):
    """A workbook's cell as text, which remembers the number, date or truth value that it was."""

    value: object


@dataclass(frozen=True)
class Sheet:
    """A header and its rows, as they stand in the file. ``rows`` can be called again to read again.

    ``further_headers`` counts a survey's rows that were left out. ``only_column`` is the text of a sheet with no other.
    """

    header: list[str]
    header_line: int
    rows: Callable[[], Iterator[_Row]]
    is_workbook: bool
    further_headers: int = 0
    only_column: str | None = None

    @cached_property
    def filled_columns(self) -> dict[int, str]:
        """Each column's name by its place. Of those without a name, the first stays so and empty ones are left out."""
        named = {index: name for index, name in enumerate(self.header) if name.strip()}
        filled = {index for _, cells in self.rows() for index, cell in enumerate(cells) if cell and index not in named}
        return dict(sorted((named | {index: f"column {index + 1}" if index else "" for index in filled}).items()))


def open_delimited(source: Source, file: TextFile, says_table: bool) -> Sheet | None:
    """The table in a text file, or None if no early line is a header. The header decides the separator."""
    lines = file.head().split("\n")
    readings = [_best_reading(lines[start:], source) for start in range(min(len(lines), TITLE_ROWS))]
    early = [cells for cells, _ in readings]
    top = find_header(early, source)
    if top is None and (top := find_only_column(early, source)) is not None:
        below = next((line for line in lines[top + 1 :] if line.strip()), "")
        if _HAS_CELLS.search(re.sub('"[^"]*"?', "x", below).strip(f"{_SEPARATORS} ")):  # it was a table's title
            return None
    if top is None:
        return None
    (header, separator), titled = readings[top], any(map(str.strip, lines[:top]))
    if titled and not says_table and _header_strength(header, source) < 2:
        return None  # a line of prose that happens to hold a word such as "post"
    quoting = csv.QUOTE_MINIMAL if separator != "\t" or _quotes_are_markup(file, top) else csv.QUOTE_NONE

    is_padded = f"{separator} " in lines[top]  # as in "id, text"; elsewhere a cell's leading space is its own
    return sheet_of(source, lambda: file.csv_rows(separator, top, quoting=quoting, skipinitialspace=is_padded))


def _best_reading(lines: Sequence[str], source: Source) -> tuple[list[str], str]:
    """Return the row that these lines open with, and the separator with which it is most like a header."""

    def merit(reading: tuple[list[str], str]) -> tuple[int, int]:
        strength = _header_strength(reading[0], source)
        return strength, len(reading[0]) if strength or _is_only_name(reading[0]) else 0

    return max(((_first_row(lines, separator), separator) for separator in _SEPARATORS), key=merit)


def _first_row(lines: Iterable[str], separator: str) -> list[str]:
    """A quoted name may run over several lines."""
    return next(csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True), [])


def first_row(file: TextFile) -> list[str]:
    """Return the first row of a file in which no header was found, divided by the separator that gives most cells."""
    lines = file.head().strip().split("\n")
    separators = "\t" if "\t" in lines[0] else _SEPARATORS
    return max((_first_row(lines, separator) for separator in separators), key=len)


def looks_tabular(lines: Sequence[str]) -> bool:
    """Tell lines that each have the same number of separators. Prose puts a space after its commas."""
    patterns = (r",(?! )", r";(?! )", r"\t", r"\|")
    counts = [{len(re.findall(pattern, line)) for line in lines} for pattern in patterns]
    return len(lines) > 1 and any(len(found) == 1 and found != {0} for found in counts)


def no_header(source: Source, first_row: Sequence[str]) -> SarcasmError:
    needed = "text" if source.needs_text else "id"
    cells = [" ".join(cell.split())[:_LONGEST_NAME_SHOWN] for cell in first_row]
    return ColumnsUnclear(
        f"{source.name} has no {needed} column. Its first row is: {some(cells, 40)}. "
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


def find_only_column(rows: Sequence[Sequence[str]], source: Source) -> int | None:
    """Return the place of a header such as "review" that is alone in its row, at the top or set off from a title."""
    if "text" in source.columns or not source.needs_text:
        return None
    for top, row in enumerate(rows):
        above = "".join(rows[top - 1]).strip() if top else ""
        if _is_only_name(row) and (not above or above.startswith(("sep=", "#"))):
            return top
    return None


def _is_only_name(row: Sequence[str]) -> bool:
    filled = [cell for cell in row if cell.strip()]
    return len(filled) == 1 and _NAME_OF_WORDS.fullmatch(names.squash(filled[0])) is not None


def _header_strength(cells: list[str], source: Source) -> int:
    """How many fields a row names, or 0 if it lacks the one that is needed."""
    fields = {names.field_for(cell, source.columns) for cell in cells} - {None}
    if "read_as" in cells and "reviewed" in cells:  # our results, whose rows name their own text column
        return len(cells)
    return len(fields) if fields & (names.TEXT_FIELDS if source.needs_text else {"id"}) else 0


def sheet_of(source: Source, rows: Callable[[], Iterator[_Row]], is_workbook: bool = False) -> Sheet:
    """Take the first row as the header. Empty rows and repeats of the header, as in joined files, are no rows."""
    header_line, header = next(rows())
    titles = [cell.strip() for cell in header]

    def body() -> Iterator[_Row]:
        for line, row in islice(rows(), 1, None):
            stripped = [cell.strip() for cell in row]
            if any(stripped) and (stripped != titles or len(titles) == 1):
                yield line, row

    further = surveys.further_headers(header, [row for _, row in islice(body(), 2)])
    only_column = None if _header_strength(header, source) else "".join(titles)
    return Sheet(
        list(map(str, header)), header_line, lambda: islice(body(), further, None), is_workbook, further, only_column
    )


def _quotes_are_markup(file: TextFile, skip: int) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts don't, and their quotation marks are text."""
    try:
        rows = file.csv_rows("\t", skip, skipinitialspace=True)
        swallows_rows = any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells)
    except SarcasmError:
        return False
    return not swallows_rows or len({line.count("\t") for line in islice(file.lines(), skip, None) if line.strip()}) > 1
