"""Records as a header and rows, which every writer of a table takes."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sarcasm_suite.io.writers.json_files import json_line
from sarcasm_suite.records import Fields, Record, Turn, columns, joining, values
from sarcasm_suite.records.flat_columns import with_flat_columns
from sarcasm_suite.records.rows import Table

# A number that a spreadsheet shows just as it was typed.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,8})\.(?!0000)[0-9]{0,5}[1-9]")


class Sheet:
    """The user's columns and then ours. The rows wait on disk, since the header isn't known until the last one.

    Attributes:
        table: Where the user's columns came from.
        given_names: The name that each of those had there.
        is_results: False for a data set.
        our_names: The columns that we added.
    """

    def __init__(self, records: Iterable[Record], folder: Path, spool: IO[bytes]) -> None:
        self.table, self.is_results, self.length = Table(), False, 0
        self.given_names: dict[str, str] = {}
        self._spool = spool
        theirs: dict[str, None] = {}
        ours: dict[str, None] = {}
        self._not_numbers: set[str] = set()
        for record in records:
            is_result = joining.is_result(record)
            row = joining.sheet_row(record, folder) if is_result else joining.Joined(_data_set_row(record, folder), {})
            self.table, self.is_results, self.length = row.table, self.is_results or is_result, self.length + 1
            self.given_names |= {name: given for given, name in row.names.items()}
            theirs |= dict.fromkeys(row.theirs)
            ours |= dict.fromkeys(row.ours)
            for name, cell in row.theirs.items():
                if row.table.has_types or name in (row.table.columns.get("text"), "id") or not _is_number(cell):
                    self._not_numbers.add(name)
            answers = {name: json_line(cell) if isinstance(cell, list) else cell for name, cell in row.ours.items()}
            pickle.dump({name: values.as_python(cell) for name, cell in row.theirs.items()} | answers, spool)
        self.header = list(dict.fromkeys([*theirs, *joining.in_sheet_order(ours)]))
        self.our_names = set(ours)
        self._not_numbers.update(ours)

    def rows(self, with_types: bool = True) -> Iterator[list[object]]:
        """Yield the rows. A CSV file has no types, so ``with_types`` makes its columns of plain numbers numbers."""
        self._spool.seek(0)
        numbers = set(self.header) - self._not_numbers if with_types else set()
        for _ in range(self.length):
            cells = pickle.load(self._spool)  # from our own unnamed temporary file
            yield [_number(cells.get(name)) if name in numbers else cells.get(name) for name in self.header]


@contextmanager
def sheet_of(records: Iterable[Record], folder: Path) -> Iterator[Sheet]:
    with tempfile.TemporaryFile() as spool:
        yield Sheet(records, folder, spool)


def as_text(cell: object) -> str:
    """Return a value that a format has no type for, as text that loses nothing."""
    value = values.as_json(cell)
    return value if isinstance(value, str) else json_line(value)


def _is_number(cell: object) -> bool:
    return isinstance(cell, str) and (not cell or _PLAIN_NUMBER.fullmatch(cell) is not None)


def _number(cell: object) -> float | None:
    if not cell:
        return None
    return float(str(cell)) if "." in str(cell) else int(str(cell))


def _data_set_row(record: Record, folder: Path) -> Fields:
    row: Fields = {}
    for name, value in record.to_dict(folder).items():
        if name == "labels" and isinstance(value, dict):
            row |= {f"labels.{task}": label for task, label in value.items()}
        elif name == "turns" and isinstance(value, list):
            turns = list(map(Turn.of, value))
            row[name] = columns.turns_cell(turns)
            if any(turn.extra for turn in turns):
                row["turn_fields"] = [dict(turn.extra) for turn in turns]
        else:
            row[name] = value
    row = with_flat_columns(record, row)
    return {name: json_line(value) if isinstance(value, list | dict) else value for name, value in row.items()}
