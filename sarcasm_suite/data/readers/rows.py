"""A table's rows as entries."""

from collections.abc import Iterator

from sarcasm_suite.data.readers.entry import Entry, Source
from sarcasm_suite.data.readers.tables import Table
from sarcasm_suite.data.readers.turn_rows import gather_turns
from sarcasm_suite.errors import SarcasmError


def read_table(source: Source, table: Table) -> Iterator[Entry]:
    """One record a row, or one turn a row."""
    columns = set(table.header)
    if "speaker" in columns and not columns & {"text", "turns"}:
        raise SarcasmError(f"{source.name} has speakers but no text column. Name it with --columns text=NAME.")
    return gather_turns(source, columns, lambda: _entries(source, table), one_conversation="speaker" in columns)


def _entries(source: Source, table: Table) -> Iterator[Entry]:
    named = [index for index, name in enumerate(table.header) if name]
    for number, cells in table.rows():
        fields = {table.header[index]: cells[index] if index < len(cells) else "" for index in named}
        fields |= {f"column {i + 1}": cell for i, cell in enumerate(cells[: named[-1]]) if cell and i not in named}
        counts, fault = f"it has {len(cells)} cells, and the header names {named[-1] + 1}", None
        if any(cell.strip() for cell in cells[named[-1] + 1 :]):
            fault = f"{counts}; quote text that holds the separator"
        elif len(cells) <= named[-1]:
            fault = f"{counts}; a separator may be missing"
        yield Entry(source.line(number), fields, fault)
