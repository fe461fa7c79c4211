"""A table's rows as entries."""

import re
from collections.abc import Iterator

from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.tables import Formula, Table
from sarcasm_suite.io.readers.text_column import no_text_column, refuse_names_as_transcripts
from sarcasm_suite.io.readers.turn_rows import gather_turns
from sarcasm_suite.records.names import is_ours, squash
from sarcasm_suite.records.schema import is_dialogue_id

_TOTAL = re.compile(r"\s*((grand )?totals?|sum)\s*:?\s*", re.IGNORECASE)
_FIGURE = re.compile(r"[\d\s.,%-]+|=.*")


def read_table(source: Source, table: Table) -> Iterator[Entry]:
    """One record a row, or one turn a row."""
    columns = set(table.header)
    if not columns & {"text", "turns"} and (known := _about_turns(source, table)):
        raise no_text_column(source, table.header, known)
    refuse_names_as_transcripts(source, table.header, _entries(source.quiet(), table))
    return gather_turns(source, columns, lambda source: _entries(source, table), one_conversation="speaker" in columns)


def _about_turns(source: Source, table: Table) -> str | None:
    """What shows that the rows are turns, in words."""
    if "speaker" in table.header:
        return "speakers"
    first = next(_entries(source.quiet(), table), None)
    return "a dialogue's id" if first and is_dialogue_id(first.fields.get("dialogue", "")) else None


def _entries(source: Source, table: Table) -> Iterator[Entry]:
    named = [index for index, name in enumerate(table.header) if name]
    tasks = set(map(squash, source.tasks))
    used = {index for index in named if is_ours(table.header[index]) or squash(table.header[index]) in tasks}
    for number, cells in _without_total(source, table):
        fields = {table.header[index]: cells[index] if index < len(cells) else "" for index in named}
        fields |= {f"column {i + 1}": cell for i, cell in enumerate(cells[: named[-1]]) if cell and i not in named}
        counts, fault = f"it has {len(cells)} cells, and the header names {named[-1] + 1}", None
        if any(cell.strip() for cell in cells[named[-1] + 1 :]):
            fault = f"{counts}; quote text that holds the separator"
        elif len(cells) <= named[-1]:
            fault = f"{counts}; a separator may be missing"
        elif formulas := [table.header[index] for index in used if isinstance(cells[index], Formula)]:
            fault = f"its {formulas[0]} is a formula with no stored value; open the file in a spreadsheet and save it"
        yield Entry(source.line(number), fields, fault)


def _without_total(source: Source, table: Table) -> Iterator[tuple[int, list[str]]]:
    """The rows, but for a last one that says Total and otherwise has only figures."""
    rows = table.rows()
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield last
        last = row
    first, *others = filter(str.strip, last[1])
    if _TOTAL.fullmatch(first) and others and all(map(_FIGURE.fullmatch, others)):
        source.repairs["Rows of totals, which are no records"] += 1
    else:
        yield last
