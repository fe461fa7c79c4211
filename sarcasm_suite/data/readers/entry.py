"""What every reader takes and yields."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sarcasm_suite.data.records import Kind
from sarcasm_suite.datasets import CONTEXT_TURNS as CONTEXT_TURNS
from sarcasm_suite.datasets import Entry as Entry
from sarcasm_suite.datasets import Layout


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

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"
