"""A row of the user's table, which travels beside its record so that the result can be joined back to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Table:
    """What the rows of one table share.

    Attributes:
        columns: The column that each field of a record was read from.
        folder: Where the paths in its cells start from.
        has_types: False for CSV and TSV, in which every cell is text.
        is_results: Whether we wrote the table. Its rows then hold only the user's columns.
        arrow_schema: The types of a Parquet file's columns.
        class_names: For a column whose numbers stand for classes, those classes.
        frame: The DataFrame that it is, whose index and dtypes the results take.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    folder: Path = Path()
    has_types: bool = True
    is_results: bool = False
    arrow_schema: pa.Schema | None = None
    class_names: Mapping[str, Sequence[int | str]] = field(default_factory=dict)
    frame: pd.DataFrame | None = None


class TurnPlace(NamedTuple):
    """Where a row that is one turn stands in its conversation."""

    is_last: bool
    is_speakers_last: bool


@dataclass(frozen=True, eq=False)
class Row:
    """One row, exactly as it was given. No model reads it.

    Attributes:
        position: Its place in the table, from 0.
        cells: Its values, under the user's names and in the user's order.
        turn: Set if the row is one turn, whose record has the rows before it as context.
    """

    table: Table
    position: int
    cells: Mapping[str, object]
    turn: TurnPlace | None = None

    def cell(self, field: str) -> object:
        """Return the value that a record's field was read from, or None if no column holds that field."""
        return self.cells.get(self.table.columns[field]) if field in self.table.columns else None
