"""The two record types. Gold data and predictions have the same shape.

``None`` means not annotated; an empty list means annotated as none.
"""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar

from sarcasm_suite._utils.paths import relative_if_possible
from sarcasm_suite.records.flat_columns import with_columns

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image

FORMAT_VERSION = 1  # a record without a "format_version" field is version 1

Label: TypeAlias = int | str
Kind: TypeAlias = Literal["dialogues", "posts"]

_IN_MEMORY = {"stored": False}
_OF_A_PREDICTION = ("attention", "gates", "explanation_applies", "error")
OUR_EXTRAS = frozenset(
    {*_OF_A_PREDICTION, "gold", "previous", "targets", "boxes", "image", "line", "turn id", "reviewed", "before_review"}
)


class _Said(NamedTuple):
    speaker: str
    text: str


class Turn(_Said):
    """What one speaker says, as a pair. ``speaker`` is empty where it isn't known.

    ``extra`` holds ``start``, ``end`` and the other fields of the turn's row. They don't count in comparisons.
    """

    extra: Mapping[str, Any] = MappingProxyType({})

    def __new__(cls, speaker: str, text: str, extra: Mapping[str, Any] | None = None) -> Self:
        turn = super().__new__(cls, speaker, text)
        if extra:
            turn.extra = dict(extra)
        return turn

    @classmethod
    def of(cls, given: Any) -> Turn:
        """From a turn, a pair, or a mapping with ``speaker``, ``text`` and any other fields."""
        if not isinstance(given, Mapping):
            return given if isinstance(given, Turn) else cls(*given)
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
    """A target in a post's text: ``post.text[start:end]``."""

    start: int
    end: int
    text: str
    score: float | None = None
    extra: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True)
class Box:
    """A target in a post's picture: left, top, right and bottom, in pixels of the picture as displayed."""

    box: tuple[float, float, float, float]
    score: float | None = None
    extra: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)

    @property
    def text(self) -> str | None:
        """The words that the box surrounds, if a model read any."""
        return self.extra.get("text")

    @property
    def area(self) -> float:
        left, top, right, bottom = self.box
        return max(right - left, 0) * max(bottom - top, 0)


@dataclass(frozen=True, kw_only=True, repr=False)
class _Record:
    id: str = ""
    split: str | None = None
    group: str | None = None
    labels: dict[str, Any] | None = None  # a Label for each task, or a list of them
    scores: dict[str, dict[str, float]] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # For a model's input, what its table called each field, so that a table of results can have those columns.
    column_names: Mapping[str, str] | None = field(default=None, compare=False, repr=False, metadata=_IN_MEMORY)

    ANNOTATIONS: ClassVar[tuple[str, ...]]

    def to_dict(self, relative_to: Path | None = None) -> dict[str, Any]:
        """The record as JSON values. Paths are absolute, or relative to the folder given."""
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.metadata.get("stored", True)}
        order = dict.fromkeys(["id", "split", "turns", "text", "image", *self.ANNOTATIONS, *stored, "extra"])
        return _plain({name: stored.get(name) for name in order}, relative_to, top=True)

    def unannotated(self) -> Self:
        """A copy for a prediction to fill in, with the annotations moved under ``gold``.

        If the record is itself a prediction, its ``gold`` stays and its annotations go under ``previous``.
        """
        content = self.to_dict()
        every = (*Dialogue.ANNOTATIONS, *Post.ANNOTATIONS)  # a post that is read as a dialogue has its own in extra
        moved = {name: content[name] for name in every if name in content}
        extra = {name: value for name, value in self.extra.items() if name not in (*every, *_OF_A_PREDICTION)}
        if moved and str(extra.get("reviewed")).lower() in ("true", "false", "yes", "no", "x", "0", "1"):
            moved |= {name: extra.pop(name) for name in ("reviewed", "before_review") if name in extra}
        if moved:
            extra["previous" if "gold" in extra else "gold"] = moved
        blank: dict[str, Any] = dict.fromkeys(self.ANNOTATIONS)
        return replace(self, **blank, extra=extra)

    def to_dataframe(self) -> pd.DataFrame:
        """One row, with nested fields flattened to columns such as ``labels.sarcasm``."""
        return Records([self]).to_dataframe()

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in shown.items() if v not in (None, {}, ''))})"

    def _repr_html_(self) -> str:
        return Records([self])._repr_html_()


@dataclass(frozen=True, kw_only=True, repr=False)
class Dialogue(_Record):
    """A conversation whose last turn is the one explained and classified.

    ``hint`` is generated text that a classifier may read. It is never read from or written to a file,
    which is what keeps gold explanations away from classifiers.
    """

    turns: list[Turn] = field(kw_only=False)
    explanation: str | None = None
    english_explanation: str | None = None
    target: str | None = None
    audio: Path | None = None
    video: Path | None = None
    start: float | None = None
    end: float | None = None
    hint: str | None = field(default=None, metadata=_IN_MEMORY)

    ANNOTATIONS = ("explanation", "english_explanation", "target", "labels", "scores")

    def __post_init__(self) -> None:
        object.__setattr__(self, "turns", list(map(Turn.of, self.turns)))
        for name in ("audio", "video"):
            if isinstance(path := getattr(self, name), str):
                object.__setattr__(self, name, Path(path))

    @property
    def targets(self) -> list[Span] | None:
        """What was marked in the last turn. Files and ``extra`` hold it as plain values."""
        found = self.extra.get("targets")
        with suppress(KeyError, TypeError):
            return [Span(each["start"], each["end"], each["text"], each.get("score")) for each in found]  # type: ignore[union-attr]
        return None

    @property
    def transcript(self) -> str:
        return "\n".join(map(str, self.turns))

    def __str__(self) -> str:
        return self.transcript if self.explanation is None else f"{self.transcript}\n→ {self.explanation}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Post(_Record):
    """A text with an optional picture. ``picture`` holds one that has no file."""

    text: str = field(kw_only=False)
    image: Path | None = None
    targets: list[Span] | None = None
    boxes: list[Box] | None = None
    explanation: str | None = None
    picture: Image | None = field(default=None, compare=False, metadata=_IN_MEMORY)

    ANNOTATIONS = ("targets", "boxes", "explanation", "labels", "scores")

    def __post_init__(self) -> None:
        if isinstance(self.image, str):
            object.__setattr__(self, "image", Path(self.image))

    @property
    def picture_source(self) -> Image | Path | None:
        return self.picture if self.picture is not None else self.image

    def __str__(self) -> str:
        text = self.text
        for span in sorted(self.targets or [], key=lambda span: -span.start):
            text = f"{text[: span.start]}[{text[span.start : span.end]}]{text[span.end :]}"
        return text


Record: TypeAlias = Dialogue | Post
R = TypeVar("R")


class Records(list[R]):
    """A list of records that draws itself in a notebook and converts to a DataFrame."""

    def to_dataframe(self) -> pd.DataFrame:
        """One row a record, with nested fields flattened to columns such as ``labels.sarcasm``, and the flat ones."""
        import pandas as pd

        records: list[Any] = self
        return pd.json_normalize([with_columns(record, record.to_dict()) for record in records])

    def _repr_html_(self) -> str:
        # Drawing is built on records, so it is looked up only when a notebook asks.
        return import_module("sarcasm_suite.report.cards").notebook_html(self)


def as_dialogue(record: Record) -> Dialogue:
    """A dialogue as it is, or a post as a dialogue of one turn."""
    if isinstance(record, Dialogue):
        return record
    own = {name: value for name, value in record.to_dict().items() if name in ("image", "targets", "boxes")}
    shared: dict[str, Any] = {each.name: getattr(record, each.name) for each in fields(_Record)}
    return replace(
        Dialogue([Turn("", record.text)], **shared), explanation=record.explanation, extra=own | record.extra
    )


def bare(text: str) -> str:
    """Text without its case, punctuation and spacing, for telling whether two are the same."""
    return " ".join("".join(c for c in text.casefold() if unicodedata.category(c)[0] != "P").split())


def text_key(record: Record) -> str:
    """A short digest of a post's text or a dialogue's last turn."""
    return hashlib.sha256(bare(as_dialogue(record).turns[-1].text).encode()).hexdigest()[:12]


def with_explanation(dialogue: Dialogue, which: str) -> Dialogue:
    """The dialogue with its ``original`` or its ``english`` explanation as the one to learn or to score."""
    return replace(dialogue, explanation=dialogue.english_explanation) if which == "english" else dialogue


def _plain(value: Any, relative_to: Path | None, top: bool = False) -> Any:
    if top:
        known = {name: _plain(each, relative_to) for name, each in value.items() if each is not None}
        extra = known.pop("extra")
        return known | {name: each for name, each in extra.items() if name not in known}
    if isinstance(value, Turn):
        return value._asdict() | dict(value.extra)
    if isinstance(value, Span | Box):
        return _plain(vars(value), relative_to, top=True)
    if isinstance(value, list | tuple):
        return [_plain(each, relative_to) for each in value]
    if isinstance(value, Path):
        return relative_if_possible(value, relative_to).as_posix() if relative_to else str(value.absolute())
    return value
