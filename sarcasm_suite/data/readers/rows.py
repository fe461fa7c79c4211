"""A table's rows as entries: one record a row, or one turn a row."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sarcasm_suite.data import schema, values
from sarcasm_suite.data.readers.entry import CONTEXT_TURNS, Entry, Source
from sarcasm_suite.data.readers.tables import Table
from sarcasm_suite.errors import SarcasmError

_ANNOTATIONS = ("explanation", "english_explanation", "labels")
_OF_THE_DIALOGUE = ("group", "split", "audio", "video")
_ROWS_A_GROUP = 50  # a file with no dialogue ids is one long conversation, which is split in stretches


def read_table(source: Source, table: Table) -> Iterator[Entry]:
    columns = set(table.header)
    keys: list[str] = [name for name in ("dialogue_id", "dialogue") if name in columns]
    if "speaker" in columns and not columns & {"text", "turns"}:
        raise SarcasmError(f"{source.name} has speakers but no text column. Name it with --columns text=NAME.")
    by_turn = "text" in columns and not columns & {"turns", "context"} and bool(keys or "speaker" in columns)
    if not by_turn or (source.kind or schema.kind_of(columns)) == "posts":
        yield from _entries(source, table)
        return
    if not keys and "id" in columns:
        ids = Counter(entry.fields.get("id", "").strip() for entry in _entries(source, table))
        keys = ["id"] if any(number > 1 for number in ids.values()) else []
    for key, rows in _conversations(source, table, keys[0] if keys else None):
        if faults := [row for row in rows if row.fault]:
            yield from (
                row._replace(fields={"id": key}) for row in faults
            )  # no dialogue is better than one with a hole
        else:
            yield from _dialogues(key, rows)


def _entries(source: Source, table: Table) -> Iterator[Entry]:
    named = [index for index, name in enumerate(table.header) if name]
    for number, cells in table.rows():
        fields = {table.header[index]: cells[index] if index < len(cells) else "" for index in named}
        fault = None
        if any(cell.strip() for cell in cells[named[-1] + 1 :]):
            fault = (
                f"it has {len(cells)} cells, and the header names {named[-1] + 1}; quote text that holds the separator"
            )
        elif len(cells) <= named[-1] and not table.may_be_ragged:
            fault = f"it has {len(cells)} cells, and the header names {named[-1] + 1}; a separator may be missing"
        fields |= {f"column {i + 1}": cell for i, cell in enumerate(cells[: named[-1]]) if cell and i not in named}
        yield Entry(source.line(number), fields, fault)


def _conversations(source: Source, table: Table, key: str | None) -> Iterator[tuple[str, list[Entry]]]:
    """Rows by dialogue, in order of first appearance. Only dialogues that are still open are held in memory."""

    def keyed() -> Iterator[tuple[tuple[str, str], Entry]]:
        current, split = "", ""
        for entry in _entries(source, table):
            if key and (given := entry.fields.pop(key).strip()):  # a blank id continues the dialogue above
                split = split if given == current else ""
                current = given
            split = values.split(entry.fields.get("split", "")) or split
            yield (current, split), entry

    remaining = Counter(name for name, _ in keyed())
    waiting: dict[tuple[str, str], list[Entry]] = {}
    for name, entry in keyed():
        waiting.setdefault(name, []).append(entry)
        remaining[name] -= 1
        while waiting and not remaining[first := next(iter(waiting))]:
            yield first[0], waiting.pop(first)


def _dialogues(key: str, rows: list[Entry]) -> Iterator[Entry]:
    """Every annotated turn with the turns before it; or, if there is none, the whole dialogue."""
    try:
        if all(not values.is_blank(row.fields.get("turn")) for row in rows):
            order = [values.number(row.fields["turn"], "turn") for row in rows]
            if len(set(order)) == len(order):
                rows = [rows[index] for index in sorted(range(len(rows)), key=order.__getitem__)]
    except ValueError as error:
        yield Entry(rows[0].where, {"id": key}, str(error))
        return
    turns = [{"speaker": row.fields.pop("speaker", ""), "text": row.fields.pop("text")} for row in rows]
    filled = [{name: cell for name, cell in row.fields.items() if cell.strip() and name != "turn"} for row in rows]
    shared = {
        name: found.pop() for name in _OF_THE_DIALOGUE if len(found := {f.get(name) for f in filled} - {None}) == 1
    }
    annotated = [index for index, fields in enumerate(filled) if any(name.startswith(_ANNOTATIONS) for name in fields)]
    copied_down = all(fields.get("explanation") for fields in filled) and len({f["explanation"] for f in filled}) == 1
    if not annotated or copied_down or annotated == [len(rows) - 1]:
        yield Entry(rows[-1].where, {"id": key, **shared, **filled[-1], "turns": turns})
        return
    for index in annotated:
        fields: dict[str, Any] = {
            "id": f"{key}-{index + 1}" if key else "",
            "group": key or f"stretch {index // _ROWS_A_GROUP + 1}",
            **{name: shared[name] for name in ("group", "split") if name in shared},
        }
        context = turns[max(index - CONTEXT_TURNS, 0) : index + 1]
        yield Entry(rows[index].where, fields | filled[index] | {"turns": context})
