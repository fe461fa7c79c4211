"""Finding the row that a decision was made on, in a table that may since have been sorted, edited or analysed again.

A row's id isn't enough. Where the input has no ids, a row's id is its number, which changes if the input is sorted and
analysed again. Its text isn't enough either, since many rows may say "Great, thanks". So the text must be the same, and
among the rows with that text a decision goes to the first that has

1. the same id, and the same cells in the columns that the table had then and has now;
2. the same cells under another id; or
3. the same id, though a cell has been edited.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sarcasm_suite._utils.files import digest
from sarcasm_suite.records import Record, values

_DIGEST_LENGTH = 12


class RowIdentity(NamedTuple):
    """What a row is known by. ``cells`` has a digest of each of the user's cells but the id, by its column's name."""

    id: str
    text: str
    cells: Mapping[str, str]


def identity_of(record: Record) -> RowIdentity:
    given = record.row.cells if record.row else {"split": record.split}
    cells = {name: digest(_comparable(cell))[:_DIGEST_LENGTH] for name, cell in given.items() if name != "id"}
    return RowIdentity(record.id, _comparable(record.text), cells)


class RowFinder:
    """Gives each identity a row of one table, and each row to one identity."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._identity_at = cache(lambda position: identity_of(records[position]))
        self._taken: set[int] = set()
        self._by_text: dict[str, list[int]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], list[int]] = defaultdict(list)
        for position, record in enumerate(records):
            if record.error is None:
                text = _comparable(record.text)
                self._by_text[text].append(position)
                self._by_id[text, record.id].append(position)

    def place(self, identities: Mapping[int, RowIdentity]) -> dict[int, int]:
        """Return the position of a free row for each key of ``identities`` that has one."""
        positions: dict[int, int] = {}
        rules: list[Callable[[RowIdentity], Iterable[int]]] = [self._same_in_all, self._same_cells, self._same_id]
        for rule in rules:
            for key, identity in identities.items():
                if key not in positions and (position := next(iter(rule(identity)), None)) is not None:
                    positions[key] = position
                    self._taken.add(position)
        return positions

    def _same_id(self, identity: RowIdentity) -> Iterable[int]:
        return (each for each in self._by_id.get((identity.text, identity.id), ()) if each not in self._taken)

    def _same_in_all(self, identity: RowIdentity) -> Iterable[int]:
        return (each for each in self._same_id(identity) if self._cells_agree(identity, each))

    def _same_cells(self, identity: RowIdentity) -> Iterable[int]:
        """A record that is no table's row has no cells to be known by, and so must keep its id."""
        free = (each for each in self._by_text.get(identity.text, ()) if each not in self._taken)
        return (each for each in free if self._records[each].row and self._cells_agree(identity, each))

    def _cells_agree(self, identity: RowIdentity, position: int) -> bool:
        cells = self._identity_at(position).cells
        return all(cells.get(name, own) == own for name, own in identity.cells.items())


def _comparable(cell: object) -> str:
    """Return a value as text that is the same after a spreadsheet has saved it."""
    return " ".join(values.key(values.as_json(cell)).split())
