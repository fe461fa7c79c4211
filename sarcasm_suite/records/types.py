"""The two record types, and the list that holds them."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from sarcasm_suite.records import frames, joining
from sarcasm_suite.records.parts import Fields, Focus, Turn
from sarcasm_suite.records.result import IN_MEMORY, Result

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1  # a record without a "format_version" field is version 1


@dataclass(frozen=True, kw_only=True, repr=False)
class _Record(Result):
    def to_dict(self, relative_to: Path | None = None) -> Fields:
        """Return the record as JSON values. The result for a table's row has that row's cells first.

        Args:
            relative_to: The folder that paths start from. Without one they are absolute.

        Returns:
            What a line of a JSON Lines file holds.
        """
        return joining.json_object(self, relative_to)

    def to_dataframe(self) -> pd.DataFrame:
        """Return the record as a DataFrame of one row, as ``Records.to_dataframe`` does."""
        return Records([self]).to_dataframe()

    def _repr_html_(self) -> str:
        return Records([self])._repr_html_()


@dataclass(frozen=True, kw_only=True, repr=False)
class Dialogue(_Record):
    """A conversation whose last turn is the one explained and classified. It has every field of ``Result``.

    Attributes:
        turns: What was said, in order.
        english_explanation: An alternative to ``explanation``.
        target: Who is mocked.
        audio: A media or array file.
        video: A media or array file.
        start: Where in the media the dialogue starts, in seconds.
        end: Where it ends.
        hint: Generated text that a classifier may read. It is never read from or written to a file, which is what
            keeps gold explanations away from classifiers.
        focus: While the pipeline works on it, the part of the last turn that is explained and searched for a target.
        is_conversation: Whether it is a whole chat or episode, whose last turn matters no more than any other.
    """

    turns: list[Turn] = field(kw_only=False)
    english_explanation: str | None = None
    target: str | None = None
    audio: Path | None = None
    video: Path | None = None
    start: float | None = None
    end: float | None = None
    hint: str | None = field(default=None, metadata=IN_MEMORY)
    focus: Focus | None = field(default=None, compare=False, repr=False, metadata=IN_MEMORY)
    is_conversation: bool = field(default=False, compare=False, repr=False, metadata=IN_MEMORY)

    ANNOTATIONS = ("explanation", "english_explanation", "target", "labels", "scores", "targets", "boxes")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "turns", list(map(Turn.of, self.turns)))
        for name in ("audio", "video"):
            if isinstance(path := getattr(self, name), str):
                object.__setattr__(self, name, Path(path))

    @property
    def text(self) -> str:
        """The words of the last turn."""
        return self.turns[-1].text

    @property
    def transcript(self) -> str:
        return "\n".join(map(str, self.turns))

    def spoken(self) -> Sequence[Turn]:
        return self.turns

    def __str__(self) -> str:
        return self.transcript if self.explanation is None else f"{self.transcript}\n→ {self.explanation}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Post(_Record):
    """A text with an optional picture. It has every field of ``Result``.

    Attributes:
        text: The post's words.
    """

    text: str = field(kw_only=False)

    ANNOTATIONS = ("targets", "boxes", "explanation", "labels", "scores")

    def spoken(self) -> Sequence[Turn]:
        return [Turn("", self.text)]

    def __str__(self) -> str:
        text = self.text
        for span in sorted(self.targets or [], key=lambda span: -span.start):
            text = f"{text[: span.start]}[{text[span.start : span.end]}]{text[span.end :]}"
        return text


Record: TypeAlias = Dialogue | Post
R = TypeVar("R", bound=Result)


class Records(list[R]):
    """A list of records that draws itself in a notebook and converts to a DataFrame."""

    def to_dataframe(self) -> pd.DataFrame:
        """Return one row for each record.

        Returns:
            For results, the input's own columns and then the answers; a DataFrame that was given keeps its index and
            dtypes. For other records, their fields, flattened to columns such as ``labels.sarcasm``.
        """
        return frames.to_dataframe(self)

    def _repr_html_(self) -> str:
        # Drawing is built on records, so it is looked up only when a notebook asks.
        return import_module("sarcasm_suite.report.cards").notebook_html(self)


def as_dialogue(record: Record) -> Dialogue:
    """Return a dialogue as it is, and a post as a dialogue of one turn."""
    return record if isinstance(record, Dialogue) else Dialogue([Turn("", record.text)], **_shared_fields(record))


def as_post(record: Record) -> Post:
    """Return a post as it is, and a dialogue's last turn as a post."""
    return record if isinstance(record, Post) else Post(record.text, **_shared_fields(record))


def _shared_fields(record: Record) -> Fields:
    return {each.name: getattr(record, each.name) for each in fields(Result)}


def bare(text: str) -> str:
    """Text without its case, punctuation and spacing, for telling whether two are the same."""
    return " ".join("".join(c for c in text.casefold() if unicodedata.category(c)[0] != "P").split())


def text_key(record: Record) -> str:
    """A short digest of a post's text or a dialogue's last turn."""
    return hashlib.sha256(bare(record.text).encode()).hexdigest()[:12]


def with_explanation(dialogue: Dialogue, which: str) -> Dialogue:
    """The dialogue with its ``original`` or its ``english`` explanation as the one to learn or to score."""
    return replace(dialogue, explanation=dialogue.english_explanation) if which == "english" else dialogue
