"""Streaming prediction, shared by the three predictors."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar, get_args

import torch

from sarcasm_suite._notices import log
from sarcasm_suite.data.batching import length_batches
from sarcasm_suite.data.problems import Broken, refuse
from sarcasm_suite.data.records import Kind, Records
from sarcasm_suite.errors import require_positive, unknown
from sarcasm_suite.training.devices import choose_device, moved
from sarcasm_suite.training.linear import FastLinears
from sarcasm_suite.training.module import TaskModule

M = TypeVar("M", bound=TaskModule)
T = TypeVar("T")
Precision: TypeAlias = Literal["32", "bf16", "int8"]

WINDOW = 256  # records that are held, and sorted by length, at a time


def windows(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while window := list(islice(stream, WINDOW)):
        yield window


class Predictor(Generic[M]):
    """Raw input to records with predictions. ``module`` is the LightningModule."""

    PRECISIONS: tuple[str, ...] = get_args(Precision)[:2]
    BATCH_SIZE = 16

    def __init__(
        self, module: M, device: str | None = None, precision: Precision = "32", batch_size: int | None = None
    ) -> None:
        if str(precision) not in self.PRECISIONS:
            raise unknown(f"precision for {type(module).__name__}", str(precision), self.PRECISIONS)
        require_positive(batch_size=batch_size)
        module._require_network()
        self.module = module if device is None else module.to(choose_device(device))
        self.precision, self.batch_size = str(precision), batch_size or self.BATCH_SIZE
        module.choose_attention(module.device, self.precision == "bf16")
        self._linears = FastLinears(self.precision)
        self.source: Path | None = None  # where it was loaded from
        self.details = False  # whether predictions carry gates or attention maps

    @property
    def kind(self) -> Kind:
        """The kind of record that this model reads."""
        return self.module.DATA.KIND

    def predict(self, records: Iterable[Any], skip_invalid: bool = False) -> Records[Any]:
        """Predictions in the input's order. Each record's own annotations move under ``gold``."""
        return Records(self.stream(records, skip_invalid))

    def stream(self, records: Iterable[Any], skip_invalid: bool = False) -> Iterator[Any]:
        """As ``predict``, holding only a few hundred records at a time."""
        remarks: Counter[str] = Counter()
        for window in windows(records):
            yield from self.predict_window(window, skip_invalid, remarks)
        report(remarks)

    def save(self, folder: str | os.PathLike[str]) -> None:
        self.module.save(folder)

    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        """Predictions for records that fit in memory. A broken record keeps its place."""
        results = list(window)
        sound = [index for index, item in enumerate(window) if not isinstance(item, Broken)]
        for index, ready in zip(sound, self._prepare([window[index] for index in sound], remarks), strict=True):
            results[index] = ready
        refuse([results[index] for index in sound if isinstance(results[index], Broken)], skip_invalid)
        sound = [index for index in sound if not isinstance(results[index], Broken)]
        collator, device = self.module.collator(), self.module.device
        was_training = self.module.network.training
        self.module.network.eval()
        if was_training:  # a fused optimiser changes weights without leaving a mark that the kernels could notice
            self._linears = FastLinears(self.precision)
        try:
            for batch in length_batches([collator.length(results[index]) for index in sound], self.batch_size):
                records = [results[sound[index]] for index in batch]
                with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16"):
                    predictions = self._run(records, moved(collator(records), device))
                for index, prediction in zip(batch, predictions, strict=True):
                    results[sound[index]] = prediction
        finally:
            self.module.network.train(was_training)
        return results

    def _prepare(self, records: list[Any], remarks: Counter[str]) -> list[Any]:
        """Each record as the model will see it, or ``Broken``. Counts what the user should be told."""
        return records

    def _run(self, records: list[Any], batch: Any) -> list[Any]:
        return self.module.annotate(records, self._infer(batch))

    def _infer(self, batch: Any, *options: Any) -> list[Any]:
        with self._linears.applied_to(self.module.network.encoder or torch.nn.Identity()):
            return self.module.infer(batch, *options)


def report(remarks: Counter[str]) -> None:
    for remark, number in remarks.items():
        if number:
            log.warning(f"{remark}: {number:,}.")
