"""The small values that records are made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self, TypeAlias

Label: TypeAlias = int | str
Labels: TypeAlias = dict[str, Any]  # for each task a Label or, where the task allows several, a list of them
Kind: TypeAlias = Literal["dialogues", "posts"]
Fields: TypeAlias = dict[str, Any]  # named JSON values, whose types only the file knows


class _Said(NamedTuple):
    speaker: str
    text: str


class Turn(_Said):
    """What one speaker says, as a pair. ``speaker`` is empty where it isn't known.

    ``extra`` holds ``start``, ``end`` and the other fields of the turn's row. They don't count in comparisons.

    Attributes:
        speaker: Who speaks.
        text: What they say.
        extra: The turn's other fields.
    """

    extra: Mapping[str, Any] = MappingProxyType({})

    def __new__(cls, speaker: str, text: str, extra: Mapping[str, Any] | None = None) -> Self:
        turn = super().__new__(cls, speaker, text)
        if extra:
            turn.extra = dict(extra)
        return turn

    @classmethod
    def of(cls, given: Sequence[str] | Mapping[str, Any]) -> Turn:
        """From a turn, a pair, or a mapping with ``speaker``, ``text`` and any other fields."""
        if not isinstance(given, Mapping):
            speaker, text = given
            return given if isinstance(given, Turn) else cls(speaker, text)
        return cls(given["speaker"], given["text"], {k: v for k, v in given.items() if k not in cls._fields})

    @property
    def start(self) -> float | None:
        return self.extra.get("start")

    @property
    def end(self) -> float | None:
        return self.extra.get("end")

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True)
class Span:
    """A target in a post's text: ``post.text[start:end]``.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last.
        text: Its words.
        score: How sure a model is of it, from 0 to 1.
        extra: Any other fields that it had in its file.
    """

    start: int
    end: int
    text: str
    score: float | None = None
    extra: Fields = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True)
class Box:
    """A target in a post's picture.

    Attributes:
        box: Its left, top, right and bottom, in pixels of the picture as displayed.
        score: How sure a model is of it, from 0 to 1.
        extra: Any other fields that it had in its file.
    """

    box: tuple[float, float, float, float]
    score: float | None = None
    extra: Fields = field(default_factory=dict, repr=False, hash=False)

    @property
    def text(self) -> str | None:
        """The words that the box surrounds, if a model read any."""
        return self.extra.get("text")

    @property
    def area(self) -> float:
        left, top, right, bottom = self.box
        return max(right - left, 0) * max(bottom - top, 0)


class Focus(NamedTuple):
    """Where the sarcasm is in a text of several sentences, as slices of that text."""

    sentence: slice
    searched: slice  # for a target: the sentence and, if it is very short, its neighbour
    explained: slice  # the sentence and what stands around it
