"""What every record has: its identity, and the answers that models or people gave it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sarcasm_suite._utils.paths import relative_if_possible
from sarcasm_suite.records import values
from sarcasm_suite.records.parts import Box, Fields, Labels, Span, Turn
from sarcasm_suite.records.rows import Row

if TYPE_CHECKING:
    from PIL.Image import Image

IN_MEMORY = {"stored": False}

# What a model or a reviewer adds beside the annotations. A new prediction starts without any of it.
MARKS = (
    *("explanation_applies", "surface_sentiment", "sarcastic_sentence", "theme", "attention", "gates"),
    *("analysis_note", "error", "reviewed", "before_review", "models"),
)
_ALSO_IN_EXTRA = ("gold", "previous", "targets", "boxes", "attention", "gates", "explanation_applies", "reviewed")


class Extra(dict[str, Any]):
    """The user's own fields of a record.

    Asking for ``gold``, ``targets`` or another field of ours by name finds it too, as JSON values, unless the user has
    a field of that name. Ours are never among its keys.
    """

    def __init__(self, own: Mapping[str, object], ours: Mapping[str, object]) -> None:
        super().__init__(own)
        self._ours = ours

    def __missing__(self, name: str) -> Any:
        return plain(self._ours[name])

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._ours

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """The fields that dialogues and posts share. Gold data and predictions have the same shape.

    ``None`` means not annotated; an empty list means annotated as none.

    Attributes:
        id: What names the record within its split.
        split: The part of a data set that it is in, such as ``train``.
        group: What it must stay with when data is split, such as its episode.
        labels: For each task its class, or a list of classes.
        scores: For each task, the probability of each class.
        explanation: What the text really means.
        targets: The words that it mocks, as offsets into ``text``.
        boxes: What it mocks in the picture.
        image: The picture's file.
        picture: A picture that has no file.
        explanation_applies: Whether the sarcasm classifier agrees that there is sarcasm to explain.
        surface_sentiment: What the words say, where ``labels["sentiment"]`` is what the writer means.
        sarcastic_sentence: In a text of several sentences, the one that was judged sarcastic.
        theme: A short name that the rows which mock the same thing share, if themes were asked for.
        attention: MSTI's attention maps, if they were asked for.
        gates: The mean opening of MOSES's gates for each modality, if they were asked for.
        analysis_note: Why the record has no answer, or only part of one.
        error: Set if the input was broken or blank, so that no model saw it.
        gold: The annotations that the input had, as JSON values.
        previous: Those of an input that already had ``gold``.
        reviewed: Whether a person has checked the answers.
        before_review: The model's answers, once a person has decided.
        models: The model that did each job, such as ``{"sarcasm": "sarcasm-en"}``. Only a prediction has it.
        extra: The user's other fields.
        row: The row of the user's table that the record is a view of.
    """

    id: str = ""
    split: str | None = None
    group: str | None = None
    image: Path | None = None
    picture: Image | None = field(default=None, compare=False, metadata=IN_MEMORY)
    labels: Labels | None = None
    scores: dict[str, dict[str, float]] | None = None
    explanation: str | None = None
    targets: list[Span] | None = None
    boxes: list[Box] | None = None
    explanation_applies: bool | None = None
    surface_sentiment: str | None = None
    sarcastic_sentence: str | None = None
    theme: str | None = None
    attention: Fields | None = None
    gates: dict[str, float] | None = None
    analysis_note: str | None = None
    error: str | None = None
    gold: Fields | None = None
    previous: Fields | None = None
    reviewed: bool | None = None
    before_review: Fields | None = None
    models: Mapping[str, str] | None = field(default=None, compare=False, repr=False)
    extra: Fields = field(default_factory=dict)
    row: Row | None = field(default=None, compare=False, repr=False, metadata=IN_MEMORY)

    ANNOTATIONS: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        ours = {name: value for name in _ALSO_IN_EXTRA if (value := getattr(self, name)) is not None}
        object.__setattr__(self, "extra", Extra(self.extra, ours))
        if isinstance(self.image, str):
            object.__setattr__(self, "image", Path(self.image))

    @property
    def sarcastic(self) -> bool | None:
        """Whether the text is labelled sarcastic, or None if it has no such label."""
        side = values.yes_or_no((self.labels or {}).get("sarcasm", ""))
        return side == 1 if side in (0, 1) else None

    @property
    def sarcasm_probability(self) -> float | None:
        """The probability that the text is sarcastic, or None if no classifier gave one."""
        chances = (self.scores or {}).get("sarcasm", {})
        return next((chance for name, chance in chances.items() if values.yes_or_no(name) in (1, "1")), None)

    @property
    def is_guess(self) -> bool:
        """Whether a model gave the answers, and nobody has confirmed them."""
        chances = [span.score for span in self.targets or ()] + [box.score for box in self.boxes or ()]
        signs = (self.models, self.scores or None, self.explanation_applies, *chances)
        return not self.reviewed and any(sign is not None for sign in signs)

    @property
    def picture_source(self) -> Image | Path | None:
        return self.picture if self.picture is not None else self.image

    def spoken(self) -> Sequence[Turn]:
        """Return the record's words as turns. A post is one turn."""
        raise NotImplementedError

    def probability(self, task: str) -> float | None:
        """Return the probability of yes for a yes-or-no task, and otherwise that of the record's label."""
        if task == "sarcasm" and self.sarcasm_probability is not None:
            return self.sarcasm_probability
        chances = (self.scores or {}).get(task, {})
        return chances.get("1" if chances.keys() == {"0", "1"} else str((self.labels or {}).get(task)))

    def unannotated(self) -> Self:
        """Return a copy for a prediction to fill in, with the annotations moved under ``gold``.

        If the record already has ``gold``, they go under ``previous``. A model's unreviewed answers are dropped.
        """
        moved = {name: plain(value) for name in self.ANNOTATIONS if (value := getattr(self, name)) is not None}
        if moved and self.reviewed:
            moved |= {"reviewed": True} | ({"before_review": self.before_review} if self.before_review else {})
        changes: Fields = dict.fromkeys((*self.ANNOTATIONS, *MARKS))
        if moved and not self.is_guess:
            changes["gold" if self.gold is None else "previous"] = moved
        return replace(self, **changes)

    def own_fields(self, relative_to: Path | None = None) -> Fields:
        """Return the fields that are set, as JSON values, without ``extra``."""
        stored = [each.name for each in fields(self) if each.metadata.get("stored", True) and each.name != "extra"]
        first = [name for name in ("id", "split", "turns", "text", "image") if name in stored]
        last = (*MARKS, "gold", "previous")
        order = dict.fromkeys([*first, *self.ANNOTATIONS, *(name for name in stored if name not in last), *stored])
        return {name: plain(value, relative_to) for name in order if (value := getattr(self, name)) is not None}

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        filled = (f"{name}={value!r}" for name, value in shown.items() if value not in (None, {}, ""))
        return f"{type(self).__name__}({', '.join(filled)})"


def plain(value: object, relative_to: Path | None = None) -> Any:
    """Return a field's value as JSON holds it. Paths are absolute, or relative to the folder given."""
    if isinstance(value, Turn):
        return value._asdict() | dict(value.extra)
    if isinstance(value, Span | Box):
        own = {name: plain(each) for name, each in vars(value).items() if each is not None and name != "extra"}
        return own | {name: each for name, each in value.extra.items() if name not in own}
    if isinstance(value, list | tuple):
        return [plain(each, relative_to) for each in value]
    if isinstance(value, Path):
        return relative_if_possible(value, relative_to).as_posix() if relative_to else str(value.absolute())
    return value
