"""Streaming prediction. It leaves nothing on the model, so threads can share a predictor."""

import os
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar

import torch

from sarcasm_suite._utils.files import digest
from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.data import Broken, Kind, Reader, Records, as_dialogue, records_from, refuse
from sarcasm_suite.data.batching import length_batches
from sarcasm_suite.errors import require_positive, unknown
from sarcasm_suite.nn import FastLinears, choose_attention, choose_device, moved
from sarcasm_suite.storage.sources import fingerprint, model_files

M = TypeVar("M", bound=Any)  # a TaskModule, which imports this file
T = TypeVar("T")
Precision: TypeAlias = Literal["32", "bf16", "int8"]

WINDOW = 256  # records that are held, and sorted by length, at a time

_lock, _borrowers = threading.Lock(), Counter[int]()  # by the id of a network that is in training


def windows(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while window := list(islice(stream, WINDOW)):
        yield window


class Streaming(ABC):
    """Takes any input, and answers it a window at a time."""

    details = False  # whether predictions carry gates or attention maps

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The kind of record that it reads."""

    @property
    def tasks(self) -> tuple[str, ...]:
        """The labels that it gives."""
        return ()

    @abstractmethod
    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        """Predictions for records that fit in memory. A broken record keeps its place."""

    def predict(
        self, records: Any, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Records[Any]:
        """Predictions in the input's order. Each record's own annotations move under ``gold``.

        Args:
            records: Text, a dict or a record; a list or generator of those; a DataFrame, a Dataset or a Path.
            skip_invalid: Give a broken item an ``error`` in its place, instead of raising one.
            columns: Your column's name for a field, as in ``{"text": "review"}``.
        """
        return Records(self.stream(records, skip_invalid, columns=columns))

    def stream(
        self, records: Any, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Iterator[Any]:
        """As ``predict``, holding only a few hundred records at a time."""
        remarks: Counter[str] = Counter()
        reader = Reader(self.kind, columns or {}, skip_invalid, tasks=self.tasks)
        for window in windows(records_from(records, reader)):
            yield from self.predict_window(window, skip_invalid, remarks)
        log_counts(remarks)


class Predictor(Streaming, Generic[M]):
    """Raw input to records with predictions. ``module`` is the LightningModule."""

    PRECISIONS: tuple[str, ...] = ("32", "bf16")
    BATCH_SIZE = 32

    def __init__(
        self, module: M, device: str | None = None, precision: Precision = "32", batch_size: int | None = None
    ) -> None:
        if str(precision) not in self.PRECISIONS:
            raise unknown(f"precision for {type(module).__name__}", str(precision), self.PRECISIONS)
        require_positive(batch_size=batch_size)
        self.spec = module.spec  # which a model without weights refuses
        with torch.inference_mode(False):
            self.module: M = module if device is None else module.to(choose_device(device))
        self.precision, self.batch_size = str(precision), batch_size or self.BATCH_SIZE
        choose_attention(module.network, module.device, self.precision == "bf16")
        self._linears = FastLinears(self.precision)
        self._loaded: tuple[Path, str] | None = None

    @property
    def kind(self) -> Kind:
        return self.module.DATA.KIND

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.module.tasks

    @property
    def source(self) -> Path | None:
        """The model folder or checkpoint that it was loaded from, until the model or those files change."""
        return self._loaded[0] if self._loaded and self._loaded[1] == self._state(self._loaded[0]) else None

    @source.setter
    def source(self, path: Path) -> None:
        self._loaded = path, self._state(path)

    @property
    def identity(self) -> str | None:
        return f"{fingerprint(path)}-{self.precision}" if (path := self.source) else None

    def save(self, folder: str | os.PathLike[str]) -> None:
        self.module.save(folder)

    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        results = list(window)
        sound = [index for index, item in enumerate(window) if not isinstance(item, Broken)]
        for index, ready in zip(sound, self._prepare([window[index] for index in sound], remarks), strict=True):
            results[index] = ready
        refuse([results[index] for index in sound if isinstance(results[index], Broken)], skip_invalid)
        sound = [index for index in sound if not isinstance(results[index], Broken)]
        collator, device = self.module.collator(), self.module.device
        mixed = torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16")
        with _evaluating(self.module.network), torch.no_grad(), mixed:
            for batch in length_batches([collator.length(results[index]) for index in sound], self.batch_size):
                records = [results[sound[index]] for index in batch]
                for index, prediction in zip(batch, self._run(records, moved(collator(records), device)), strict=True):
                    results[sound[index]] = prediction
        return results

    def _prepare(self, records: list[Any], remarks: Counter[str]) -> list[Any]:
        """Each record as the model will see it, or ``Broken``. Counts what the user should be told."""
        return list(map(as_dialogue, records)) if self.kind == "dialogues" else records

    def _run(self, records: list[Any], batch: Any, *options: Any) -> list[Any]:
        with self._linears.applied_to(self.module.text_network):
            outputs = self.module.infer(batch, *options)
        return self.module.annotate(records, outputs)

    def _state(self, path: Path) -> str:
        files = [file.stat().st_mtime_ns for file in model_files(path) if file.exists()]
        return digest([files, self.module.hparams, [weight._version for weight in self.module.parameters()]])


@contextmanager
def _evaluating(network: torch.nn.Module) -> Iterator[None]:
    """A network that is in training is in eval mode until the last thread has done with it."""
    with _lock:
        if borrowed := network.training or id(network) in _borrowers:
            _borrowers[id(network)] += 1
        network.eval()
    try:
        yield
    finally:
        with _lock:
            _borrowers[id(network)] -= borrowed
            if not _borrowers[id(network)]:
                del _borrowers[id(network)]
                network.train(borrowed)
