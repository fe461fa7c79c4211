"""The unit of a job's work, and what runs it."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sarcasm_suite.core import Streaming
from sarcasm_suite.pipeline.explain_and_classify import ExplainAndClassify, Unexplained
from sarcasm_suite.pipeline.jobs.answers import Answer, answer_in
from sarcasm_suite.records import Broken, Record, as_dialogue


@dataclass(frozen=True, eq=False)
class Batch:
    """Sound records that are answered together. ``is_begun`` says that they are classified, and to be explained."""

    records: Sequence[Record]
    is_begun: bool
    skip_invalid: bool


class Outcome(NamedTuple):
    """An answer for each record of a batch, and the counts that the user should hear of at the end."""

    answers: list[Answer | Broken]
    remarks: Counter[str]


class Runner(Protocol):
    """Where batches are answered."""

    def windows_ahead(self) -> int:
        """Return how many further windows of records it needs in hand, for nothing to stand idle."""

    def submit(self, batch: Batch) -> None:
        """Take on a batch, without waiting for it."""

    def next_finished(self) -> tuple[Batch, Outcome]:
        """Wait for any one of the batches that were submitted."""


class ThisProcess:
    """Answers one batch at a time, when it is waited for."""

    def __init__(self, model: Streaming) -> None:
        self._model, self._waiting = model, deque[Batch]()

    def windows_ahead(self) -> int:
        return 0

    def submit(self, batch: Batch) -> None:
        self._waiting.append(batch)

    def next_finished(self) -> tuple[Batch, Outcome]:
        batch = self._waiting.popleft()
        return batch, answer_batch(self._model, batch)


def answer_batch(model: Streaming, batch: Batch) -> Outcome:
    """Run a model on a batch. A pipeline stops short of explaining, which it does for a batch that ``is_begun``."""
    remarks = Counter[str]()
    predictions: Sequence[Record | Broken | Unexplained]
    if not isinstance(model, ExplainAndClassify):
        predictions = model.predict_window(batch.records, batch.skip_invalid, remarks)
    elif batch.is_begun:
        predictions = model.finish_window(list(map(as_dialogue, batch.records)), batch.skip_invalid, remarks)
    else:
        predictions = model.begin_window(batch.records, batch.skip_invalid, remarks)
    return Outcome([_answer(*pair) for pair in zip(predictions, batch.records, strict=True)], remarks)


def _answer(prediction: Record | Broken | Unexplained, record: Record) -> Answer | Broken:
    if isinstance(prediction, Broken):
        return prediction
    if isinstance(prediction, Unexplained):
        return answer_in(prediction.record, record, is_whole=False)
    return answer_in(prediction, record)
