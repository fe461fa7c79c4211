"""What every reader takes and yields."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from sarcasm_suite.datasets import CONTEXT_TURNS as CONTEXT_TURNS
from sarcasm_suite.datasets import Entry as Entry
from sarcasm_suite.datasets import Layout
from sarcasm_suite.records import Kind

EARLY = 200  # entries that show what a file holds


class GivenRow(NamedTuple):
    """A table's row under the user's own names, before anything is made of it."""

    where: str
    cells: Mapping[str, object]
    fault: str | None = None
    note: str | None = None  # why it gets no answer, though nothing is wrong with it


@dataclass(frozen=True)
class Source:
    """A file, with what the user and the file's place say about it."""

    path: Path
    name: str
    kind: Kind | None = None
    split: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    repairs: Counter[str] = field(default_factory=Counter)
    tasks: tuple[str, ...] = ()  # names of labels that a column may have, beside those that we know
    needs_text: bool = True  # a prediction file needs only ids and predicted fields
    layout: Layout | None = None  # of the public data set that the file belongs to
    encoding: str | None = None
    follow_paths: bool = True  # whether a path in the file may be looked for
    keep_rows: bool = False  # whether it is a model's input, each row of which is to come back with an answer
    folder: Path | None = None  # where its paths start from, if not beside it
    column_names: dict[str, str] = field(default_factory=dict)  # what the file calls each field; its reader fills it in

    def quiet(self) -> Self:
        """For a further pass over the file, whose repairs aren't counted again."""
        return replace(self, repairs=Counter())

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"
