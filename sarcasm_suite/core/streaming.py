"""Any input to results, a window at a time. Broken inputs are set aside here, and put back here."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.core.language import may_be_in
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.records import Broken, Kind, Record, Records, as_dialogue, entities
from sarcasm_suite.records.language_notes import is_language_note, language_note

T = TypeVar("T")

WINDOW = 256  # records that are held, and sorted by length, at a time


def windows(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while window := list(islice(stream, WINDOW)):
        yield window


class Streaming(ABC):
    """The base of everything that predicts. A subclass answers sound records, in ``predict_window``."""

    details = False  # whether predictions carry gates or attention maps
    name = ""  # what it was loaded from, as the user named it
    languages: tuple[str, ...] | None = None  # a record that is clearly in another gets no answer. None reads any

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The kind of record that it reads."""

    @property
    def tasks(self) -> tuple[str, ...]:
        """The labels that it gives."""
        return ()

    @property
    def models(self) -> Mapping[str, str]:
        """The model for each job: a label, ``other_languages``, ``explanations`` or ``targets``."""
        jobs = self.tasks or ("explanations" if self.kind == "dialogues" else "targets",)
        return dict.fromkeys(jobs, self.name or type(self).__name__)

    def reads_language_of(self, record: Record) -> bool:
        """Tell whether the record may be in one of this model's ``languages``."""
        return self.languages is None or may_be_in(self.languages, record.spoken())

    def left_alone(self, record: Record) -> Record:
        """Return the prediction for a record in another language: a note, and no answer."""
        own = as_dialogue(record) if self.kind == "dialogues" else record
        return replace(own.unannotated(), analysis_note=language_note(self.name, self.languages or ()))

    @abstractmethod
    def predict_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken]:
        """Return a prediction for each sound record, or ``Broken`` for one that turns out to be unusable."""

    def predict(
        self, records: object, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Records[Any]:
        """Predict for every item of the input.

        Args:
            records: Text, a dict or a record; a list or generator of those; a DataFrame, a Dataset or a Path.
            skip_invalid: Give a broken item a result with an ``error``, instead of raising one.
            columns: Your column's name for a field, as in ``{"text": "review"}``.

        Returns:
            The results in the input's order. Each record's own annotations are under ``gold``.

        Raises:
            SarcasmError: The input can't be read, or has broken items that may not be skipped.
        """
        return Records(self.stream(records, skip_invalid, columns=columns))

    def stream(
        self, records: object, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Iterator[Any]:
        """Predict as ``predict`` does, holding only a few hundred records at a time.

        Args:
            records: What ``predict`` takes.
            skip_invalid: Give a broken item a result with an ``error``, instead of raising one.
            columns: Your column's name for a field.

        Returns:
            An iterator over the results, in the input's order.

        Raises:
            SarcasmError: The input can't be read, or has broken items that may not be skipped.
        """
        remarks: Counter[str] = Counter()
        given = records_from(records, Reader(self.kind, columns or {}, skip_invalid, tasks=self.tasks))
        yield from self.answer_all(given, skip_invalid, remarks)
        log_counts(remarks)

    def chosen(self, given: Iterable[Record | Broken], remarks: Counter[str]) -> Iterable[Record | Broken]:
        """Return the inputs that get a result each. A pipeline may make several of one dialogue, or none."""
        return given

    def answer_all(
        self, given: Iterable[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> Iterator[Record]:
        """Yield the results for records that have been read."""
        for window in windows(self.chosen(given, remarks)):
            yield from self.answer_window(window, skip_invalid, remarks)

    def answer_window(
        self, window: Sequence[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> list[Record]:
        """Return a result for each input, joined to its row. The models see only the sound ones."""
        sound = as_models_read(window)
        return self.join_window(window, self.predict_window(sound, skip_invalid, remarks) if sound else (), remarks)

    def join_window(
        self, window: Sequence[Record | Broken], predictions: Sequence[Record | Broken], remarks: Counter[str]
    ) -> list[Record]:
        """Return a result for each input, from the predictions for ``as_models_read(window)``."""
        sound = [item for item in window if not isinstance(item, Broken)]
        answers = iter([_as_written(*pair) for pair in zip(predictions, sound, strict=True)])
        results, models = [], self.models
        for item in window:
            answer = item if isinstance(item, Broken) else next(answers)
            result = answer.as_result(self.kind) if isinstance(answer, Broken) else answer
            results.append(replace(result, row=item.row, models=models))
        for result in (result for result in results if is_language_note(result.analysis_note)):
            if result.sarcastic is None:
                remarks["Texts left unjudged for their language"] += 1
            else:
                remarks["Texts in other languages than English, which get only some of the answers"] += 1
        return results


def as_models_read(window: Sequence[Record | Broken]) -> list[Record]:
    """Return the sound records, with ``&amp;`` as ``&``."""
    return [entities.for_models(item) for item in window if not isinstance(item, Broken)]


def _as_written(prediction: Record | Broken, record: Record) -> Record | Broken:
    """Return the prediction with the words as they were written."""
    if isinstance(prediction, Broken) or entities.for_models(record) is record:
        return prediction
    return entities.as_written(prediction, record)
