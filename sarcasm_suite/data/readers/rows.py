"""A table's rows as entries."""

from collections.abc import Iterator

from sarcasm_suite.data.readers.entry import Entry, Source
from sarcasm_suite.data.readers.tables import Table
from sarcasm_suite.data.readers.text_column import no_text_column, refuse_names_as_transcripts
from sarcasm_suite.data.readers.turn_rows import gather_turns
from sarcasm_suite.data.schema import is_dialogue_id


def read_table(source: Source, table: Table) -> Iterator[Entry]:
    """One record a row, or one turn a row."""
    columns = set(table.header)
    if not columns & {"text", "turns"} and (known := _about_turns(source, table)):
        raise no_text_column(source, table.header, known)
    refuse_names_as_transcripts(source, table.header, _entries(source, table))
    return gather_turns(source, columns, lambda: _entries(source, table), one_conversation="speaker" in columns)


def _about_turns(source: Source, table: Table) -> str | None:
    """What shows that the rows are turns, in words."""
    if "speaker" in table.header:
        return "speakers"
    first = next(_entries(source, table), None)
    return "a dialogue's id" if first and is_dialogue_id(first.fields.get("dialogue", "")) else None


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
