"""A job divides its input into batches, hands them to a runner, keeps the answers, and puts them back in order."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sarcasm_suite._utils.files import digest
from sarcasm_suite._utils.notices import track
from sarcasm_suite.affect import Classifier
from sarcasm_suite.core import Streaming, windows
from sarcasm_suite.core.streaming import WINDOW, as_models_read
from sarcasm_suite.pipeline.explain_and_classify import ExplainAndClassify
from sarcasm_suite.pipeline.jobs.answers import Answer, content_key, media_of, with_answer
from sarcasm_suite.pipeline.jobs.batches import Batch, Runner
from sarcasm_suite.pipeline.jobs.kept import KeptAnswers
from sarcasm_suite.pipeline.turns import Turns, chosen_turns
from sarcasm_suite.records import Broken, Kind, Record

RESUMED = "Records that an earlier start of this job had answered"

# A kill loses the batch that is being answered, so slow records go in small ones: about a minute's work on a CPU.
_EXPLAINED_AT_ONCE = 32
_WITH_MEDIA_AT_ONCE = 16


class Selection(NamedTuple):
    """Which turns a pipeline looks at, and which results it gives."""

    turns: Turns | None
    speaker: str | None
    only_sarcastic: bool


@dataclass(frozen=True)
class Outline:
    """What a job needs to know of its model, which may be loaded only on the workers.

    Attributes:
        selection: Set for a pipeline.
        explains_from_the_start: Whether a record's first batch already writes an explanation.
    """

    kind: Kind
    tasks: tuple[str, ...]
    models: Mapping[str, str]
    selection: Selection | None
    explains_from_the_start: bool

    @classmethod
    def of(cls, model: Streaming) -> "Outline":
        selection = None
        if isinstance(model, ExplainAndClassify):
            selection = Selection(model.turns, model.speaker, model.only_sarcastic)
            explains = model.explainer is None and any(classifier.reads_hints for classifier in model.classifiers)
        elif isinstance(model, Classifier):
            explains = model.reads_hints
        else:
            explains = "explanations" in model.models
        return cls(model.kind, model.tasks, dict(model.models), selection, explains)


@dataclass(eq=False)
class _Window:
    """Sound records on their way. ``records`` has each as far as it has been answered, and ``broken`` the failures."""

    records: list[Record]
    keys: list[str]
    skip_invalid: bool
    remarks: Counter[str]
    broken: dict[int, Broken] = field(default_factory=dict)
    batches_out: int = 0
    to_explain: int = 0
    explained: int = 0


class Job(Streaming):
    """Answers as its model does. A record that is to be explained takes two batches: its labels, and then the rest.

    Args:
        outline: That of the model.
        runner: What answers the batches.
        kept: Where answers wait for a new start, if anywhere.
        identity: A name for all that decides the answers, under which they are kept.
        least_batch: No batch is made smaller than this for the sake of keeping it sooner.
    """

    def __init__(
        self, outline: Outline, runner: Runner, kept: KeptAnswers | None, identity: str, least_batch: int = 1
    ) -> None:
        self._outline, self._runner, self._kept = outline, runner, kept
        self._identity, self._least_batch = identity, least_batch
        self._places: dict[Batch, tuple[_Window, list[int]]] = {}  # where the records of each batch belong

    @property
    def kind(self) -> Kind:
        return self._outline.kind

    @property
    def tasks(self) -> tuple[str, ...]:
        return self._outline.tasks

    @property
    def models(self) -> Mapping[str, str]:
        return self._outline.models

    def chosen(self, given: Iterable[Record | Broken], remarks: Counter[str]) -> Iterable[Record | Broken]:
        selection = self._outline.selection
        return chosen_turns(given, selection.turns, selection.speaker, remarks) if selection else given

    def answer_all(
        self, given: Iterable[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> Iterator[Record]:
        only_sarcastic = self._outline.selection and self._outline.selection.only_sarcastic
        for items, window in self._started_ahead(self.chosen(given, remarks), skip_invalid, remarks):
            for result in self.join_window(items, self._finish(window), remarks):
                if not (only_sarcastic and result.sarcastic is False):
                    yield result

    def predict_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> list[Record | Broken]:
        return self._finish(self._start(window, skip_invalid, remarks))

    def _started_ahead(
        self, given: Iterable[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> Iterator[tuple[list[Record | Broken], _Window]]:
        """Yield each window of inputs, once as many later ones have been started as the runner wants."""
        started: deque[tuple[list[Record | Broken], _Window]] = deque()
        for items in windows(given):
            started.append((items, self._start(as_models_read(items), skip_invalid, remarks)))
            while len(started) > self._runner.windows_ahead():
                yield started.popleft()
        yield from started

    def _start(self, records: Sequence[Record], skip_invalid: bool, remarks: Counter[str]) -> _Window:
        keys = [digest([self._identity, content_key(record)]) for record in records] if self._kept else []
        without_rows = [replace(record, row=None) for record in records]  # a row holds its whole DataFrame
        window = _Window(without_rows, keys, skip_invalid, remarks)
        self._advance(window, range(len(records)), is_begun=False)
        return window

    def _finish(self, window: _Window) -> list[Record | Broken]:
        """Wait for a window's answers. Its rows have all been read by now, so explaining has a bar of its own."""
        with track(None, "Explaining", None) as progress:
            while window.batches_out:
                self._take_next_batch()
                progress.total = window.to_explain
                progress.update(window.explained - progress.n)
        return [window.broken.get(place, record) for place, record in enumerate(window.records)]

    def _advance(self, window: _Window, places: Iterable[int], is_begun: bool) -> None:
        """Take records through their next step: with the answers of an earlier start, or else in new batches."""
        missing, begun = [], []
        for place in places:
            answer = self._kept.recall(_key(window, place, is_begun), window.remarks) if self._kept else None
            if answer is None:
                missing.append(place)
                continue
            window.records[place] = with_answer(window.records[place], answer)
            if answer.is_whole:
                window.remarks[RESUMED] += 1
            else:
                begun.append(place)
        for own in self._divided(window.records, missing, is_begun):
            batch = Batch([window.records[place] for place in own], is_begun, window.skip_invalid)
            self._places[batch] = window, own
            window.batches_out += 1
            window.to_explain += len(own) if is_begun else 0
            self._runner.submit(batch)
        if begun:
            self._advance(window, begun, is_begun=True)

    def _divided(self, records: Sequence[Record], places: Sequence[int], is_begun: bool) -> Iterator[list[int]]:
        """Yield the places of each batch. Records of like length go together, so that little is padded."""
        is_explained = is_begun or self._outline.explains_from_the_start
        with_media = [place for place in places if media_of(records[place])]
        text_alone = [place for place in places if not media_of(records[place])]
        for own, most in (
            (text_alone, _EXPLAINED_AT_ONCE if is_explained else WINDOW),
            (with_media, _WITH_MEDIA_AT_ONCE),
        ):
            size = max(most, self._least_batch)
            by_length = sorted(own, key=lambda place: _length_and_words(records[place]))
            yield from (sorted(by_length[start : start + size]) for start in range(0, len(own), size))

    def _take_next_batch(self) -> None:
        """Wait for a batch of any window, keep its answers, and send on the records that aren't finished."""
        batch, outcome = self._runner.next_finished()
        window, places = self._places.pop(batch)
        answers: dict[int, Answer] = {}
        for place, answer in zip(places, outcome.answers, strict=True):
            if isinstance(answer, Broken):  # which isn't kept, so that a new start tries again
                window.broken[place] = answer
            else:
                answers[place] = answer
                window.records[place] = with_answer(window.records[place], answer)
        if self._kept:
            by_key = {_key(window, place, batch.is_begun): answer for place, answer in answers.items()}
            self._kept.keep(by_key, outcome.remarks)
        window.remarks.update(outcome.remarks)
        window.batches_out -= 1
        window.explained += len(places) if batch.is_begun else 0
        self._advance(window, [place for place, answer in answers.items() if not answer.is_whole], is_begun=True)


def _key(window: _Window, place: int, is_begun: bool) -> str:
    return f"{window.keys[place]}-{'rest' if is_begun else 'first'}"


def _length_and_words(record: Record) -> tuple[int, str]:
    """Sorting by the words too brings equal texts into one batch, in which they are predicted once."""
    words = "\n".join(map(str, record.spoken()))
    return len(words), words
