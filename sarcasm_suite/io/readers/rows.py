"""The rows of a CSV file or a workbook, as entries."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.formulas import unescaped
from sarcasm_suite.io.readers import results, user_tables
from sarcasm_suite.io.readers.entry import EARLY, Entry, GivenRow, Source
from sarcasm_suite.io.readers.lookalikes import lookalikes, no_text, set_aside
from sarcasm_suite.io.readers.tables import Formula, Sheet, TypedCell
from sarcasm_suite.io.readers.text_column import no_text_column, refuse_names_as_transcripts
from sarcasm_suite.io.readers.turn_rows import gather_turns
from sarcasm_suite.records import names
from sarcasm_suite.records.rows import Table
from sarcasm_suite.records.schema import is_dialogue_id

_TOTAL = re.compile(r"\s*((grand )?totals?|sum)\s*:?\s*", re.IGNORECASE)
_FIGURE = re.compile(r"[\d\s.,%-]+|=.*")


def read_table(source: Source, sheet: Sheet) -> Iterator[Entry]:
    """Read our own results as they say, a model's input row by row, and anything else as a data set."""
    given = [name.strip() for name in sheet.header]
    if twice := {name for name in given if name and given.count(name) > 1}:
        raise SarcasmError(f"{source.line(sheet.header_line)}: the column {some(twice)} stands twice. Rename one.")
    source.repairs["Further header rows of a survey, which are no answers"] += sheet.further_headers
    if sheet.only_column:
        source = replace(source, columns={**source.columns, "text": sheet.only_column})
    table = Table(has_types=sheet.is_workbook)
    if "read_as" in given and results.are_results(islice(_given_rows(source, sheet), EARLY)):
        return results.read_results(source, _given_rows(source, sheet, is_ours=True), table)
    if source.keep_rows and not results.are_first_results(given):
        if absent := [name for name in source.columns.values() if names.squash(name) not in map(names.squash, given)]:
            raise _absent(source, sheet, absent)
        return user_tables.read_rows(source, lambda: _given_rows(source, sheet), table)
    return _read_data_set(source, sheet)


def _given_rows(source: Source, sheet: Sheet, is_ours: bool = False) -> Iterator[GivenRow]:
    """Yield each row with its own names, values and types."""

    def value(cell: str) -> object:
        if sheet.is_workbook:
            return cell.value if isinstance(cell, TypedCell) else cell or None
        return unescaped(cell, only_ours=True) if is_ours else cell

    header = {index: str(value(name) or "") for index, name in sheet.filled_columns.items()}
    for number, cells, is_total in _with_total_marked(sheet):
        row = {name: value(cells[index] if index < len(cells) else "") for index, name in header.items()}
        note = "This is a row of totals." if is_total else None
        yield GivenRow(source.line(number), row, _wrong_width(sheet, cells), note)


def _wrong_width(sheet: Sheet, cells: list[str]) -> str | None:
    width = max(index for index, name in enumerate(sheet.header, 1) if name.strip())
    counts = f"it has {len(cells)} cells, and the header names {width}"
    if not sheet.is_workbook and any(cell.strip() for cell in cells[width:]):
        return f"{counts}; quote text that holds the separator"
    return f"{counts}; a separator may be missing" if len(cells) < width else None


def _absent(source: Source, sheet: Sheet, absent: list[str]) -> SarcasmError:
    asked = f"{argument('columns', None)} names {some(absent)}"
    return SarcasmError(f"{source.line(sheet.header_line)}: {asked}, but the columns are {some(sheet.header)}.")


def _read_data_set(source: Source, sheet: Sheet) -> Iterator[Entry]:
    """Yield one record a row, or gather one turn a row into dialogues."""
    given = [unescaped(name).strip() for name in sheet.header]
    early = [dict(zip(given, cells, strict=False)) for _, cells in islice(sheet.rows(), EARLY)]
    unread = lookalikes(source, early)
    given = [set_aside(name, unread) for name in given]
    try:
        fields = names.rename(given, source.columns)
    except SarcasmError as error:
        raise SarcasmError(f"{source.line(sheet.header_line)}: {error}") from None
    if absent := [name for field, name in source.columns.items() if field not in fields.values()]:
        raise _absent(source, sheet, absent)
    source.column_names.update({field: name for name, field in fields.items() if names.is_ours(field)})
    header = [fields[name] for name in given]

    def entries(source: Source) -> Iterator[Entry]:
        return _entries(source, sheet, header)

    if source.needs_text and not names.TEXT_FIELDS.intersection(header):
        raise no_text(source, early)
    if not {"text", "turns"}.intersection(header):
        first = next(entries(source.quiet()), None)
        if "speaker" in header:
            raise no_text_column(source, header, "speakers")
        if first and is_dialogue_id(first.fields.get("dialogue", "")):
            raise no_text_column(source, header, "a dialogue's id")
    refuse_names_as_transcripts(source, header, entries(source.quiet()))
    return gather_turns(source, set(header), entries)


def _entries(source: Source, sheet: Sheet, header: list[str]) -> Iterator[Entry]:
    tasks = set(map(names.squash, source.tasks))
    used = [name for name in header if names.is_ours(name) or names.squash(name) in tasks]
    for number, cells, is_total in _with_total_marked(sheet):
        if is_total:
            source.repairs["Rows of totals, which are no records"] += 1
            continue
        row = dict(enumerate(cells))
        fields = {name: row.get(index, "") for index, name in enumerate(header) if name}
        fields |= {f"column {at + 1}": row[at] for at, name in enumerate(header) if not name and row.get(at)}
        fault = _wrong_width(sheet, cells)
        if formulas := [name for name in used if isinstance(fields[name], Formula)]:
            fault = f"its {formulas[0]} is a formula with no stored value; open the file in a spreadsheet and save it"
        as_text = str if sheet.is_workbook else unescaped
        yield Entry(source.line(number), {name: as_text(cell) for name, cell in fields.items()}, fault)


def _with_total_marked(sheet: Sheet) -> Iterator[tuple[int, list[str], bool]]:
    """Yield the rows, and whether each is a last one that says Total and otherwise has only figures."""
    rows = sheet.rows()
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield *last, False
        last = row
    first, *others = filter(str.strip, last[1])
    yield *last, bool(_TOTAL.fullmatch(first) and others and all(map(_FIGURE.fullmatch, others)))
