"""Streaming prediction. It leaves nothing on the model, so threads can share a predictor."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Self, SupportsIndex, TypeAlias, TypedDict, TypeVar, cast, get_args

import torch

from sarcasm_suite.core.storing import is_own_class
from sarcasm_suite.core.streaming import Streaming
from sarcasm_suite.data.batching import length_batches
from sarcasm_suite.data.datamodules import Collator
from sarcasm_suite.errors import SarcasmError, require_positive, unknown
from sarcasm_suite.nn import choose_attention, choose_device, moved
from sarcasm_suite.records import Broken, Dialogue, Kind, Record, as_dialogue, refuse
from sarcasm_suite.storage.sources import fingerprint, model_files

M = TypeVar("M", bound=Any)  # a TaskModule, which imports this file
T = TypeVar("T")
Precision: TypeAlias = Literal["32", "bf16", "int8"]
EngineName: TypeAlias = Literal["torch", "onnx", "ctranslate2"]

_SETTINGS = ("name", "batch_size", "_decoding", "details", "_min_score", "languages")
_lock, _borrowers = threading.Lock(), Counter[int]()  # by the id of a network that is in training


class PredictorOptions(TypedDict, total=False):
    device: str | None
    precision: Precision
    batch_size: int | None


class StandIn(NamedTuple, Generic[M]):
    """What a predictor needs beside a model whose text network is an engine's, and which can only predict."""

    engine: EngineName
    open_whole: Callable[[], M]
    load_again: Callable[[], object]  # the predictor, in another process


class Predictor(Streaming, Generic[M]):
    """Turns raw input into records with predictions.

    Args:
        module: The LightningModule.
        device: Where to move it. By default it stays where it is.
        precision: ``32`` or ``bf16``.
        batch_size: Records that go through the network at a time.

    Raises:
        SarcasmError: The model has no weights yet, or an option can't be used.
    """

    BATCH_SIZE = 32

    def __init__(
        self, module: M, device: str | None = None, precision: Precision = "32", batch_size: int | None = None
    ) -> None:
        if precision == "int8":
            raise SarcasmError("Only an engine predicts in int8. Save the model, and open it with precision int8.")
        if str(precision) not in ("32", "bf16"):
            raise unknown("precision", str(precision), get_args(Precision))
        require_positive(batch_size=batch_size)
        self.spec = module.spec  # which a model without weights refuses
        with torch.inference_mode(False):
            self.running: M = module if device is None else module.to(choose_device(device))  # what predicts
        self.precision, self.batch_size = str(precision), batch_size or self.BATCH_SIZE
        choose_attention(module.network, module.device, self.precision == "bf16")
        self.source: Path | None = None  # the model folder or checkpoint that it was loaded from
        self._stand_in: StandIn[M] | None = None
        self._file_times: list[int] | None = None  # of ``source``, for as long as the model is what is stored there

    def loaded_from(self, source: Path, stand_in: StandIn[M] | None) -> None:
        """Note that the model is a stored one, and whether it runs on an engine."""
        self.source, self._stand_in, self._file_times = source, stand_in, _file_times(source)

    @property
    def module(self) -> M:
        """The whole LightningModule, which you may train or change.

        So from here on the predictor runs on torch, and its explanations aren't cached.
        """
        self.module = self._whole()
        return self.running

    @module.setter
    def module(self, module: M) -> None:
        self.running, self._stand_in, self._file_times = module, None, None

    @property
    def engine(self) -> EngineName:
        """What runs the text network: ``torch``, ``onnx`` or ``ctranslate2``."""
        return self._stand_in.engine if self._stand_in else "torch"

    @property
    def kind(self) -> Kind:
        return self.running.DATA.KIND

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.running.tasks

    @property
    def identity(self) -> str | None:
        """A name for all that decides its answers, or None if the model may differ from its stored files."""
        if self.source is None or self._file_times != _file_times(self.source):
            return None
        return f"{fingerprint(self.source)}-{self.precision if self.engine == 'torch' else self.engine}"

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a self-contained model folder, which ``ss.load`` opens offline.

        Args:
            folder: A new or empty folder, or one that holds a model.

        Raises:
            SarcasmError: The folder holds something else.
        """
        self._whole().save(folder)

    def _whole(self) -> M:
        return self._stand_in.open_whole() if self._stand_in else self.running

    def predict_window(self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        is_read = list(map(self.reads_language_of, window))
        predictions = iter(self._predict(list(compress(window, is_read)), skip_invalid, remarks))
        return [
            next(predictions) if read else self.left_alone(record) for record, read in zip(window, is_read, strict=True)
        ]

    def _predict(self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        """Run the network on each distinct record, in batches by length."""
        results = list(self._prepare(list(window), remarks))
        refuse([each for each in results if isinstance(each, Broken)], skip_invalid)
        ready = {index: each for index, each in enumerate(results) if not isinstance(each, Broken)}
        model, firsts = self.running, dict[Hashable, int]()
        is_ours = is_own_class(type(model))  # a user's class may read any field
        twins = {
            index: firsts.setdefault(_words(each) if is_ours and self._is_text_alone(each) else index, index)
            for index, each in ready.items()
        }
        collator, device, distinct = self._collator(), model.device, list(firsts.values())
        mixed = torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16")
        with _evaluating(model.network), torch.no_grad(), mixed:
            for batch in length_batches([collator.length(ready[index]) for index in distinct], self.batch_size):
                records = [ready[distinct[index]] for index in batch]
                for index, prediction in zip(batch, self._run(records, moved(collator(records), device)), strict=True):
                    results[distinct[index]] = prediction
        for index, first in twins.items():
            if index != first:
                results[index] = _answered_as(ready[index], ready[first], cast(Record, results[first]))
        return results

    def _prepare(self, records: list[Record], remarks: Counter[str]) -> Sequence[Record | Broken]:
        """Each record as the model will see it, or ``Broken``. Counts what the user should be told."""
        return list(map(as_dialogue, records)) if self.kind == "dialogues" else records

    def _is_text_alone(self, record: Record) -> bool:
        return not self.spec.modalities

    def _collator(self) -> Collator:
        return self.running.collator()

    def _run(self, records: list[Any], batch: Any, *options: object) -> list[Any]:
        return self.running.annotate(records, self.running.infer(batch, *options))

    def __copy__(self) -> Self:
        vars(other := _blank(type(self))).update(vars(self))
        return other

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[object, ...]:
        """Pickle it with its weights or, where an engine holds those, as the call that loaded it."""
        if self._stand_in is None:
            return _blank, (type(self),), vars(self)
        return self._stand_in.load_again, (), {name: value for name, value in vars(self).items() if name in _SETTINGS}


def _blank(kind: type[T]) -> T:
    return object.__new__(kind)


def _file_times(source: Path) -> list[int]:
    return [file.stat().st_mtime_ns for file in model_files(source) if file.exists()]


def _words(record: Record) -> Hashable:
    return (*record.turns, record.hint) if isinstance(record, Dialogue) else record.text


def _answered_as(record: Record, twin: Record, prediction: Record) -> Record:
    """The ``prediction`` for ``twin``, with the id, the gold and the other fields of ``record``."""
    own, theirs = record.unannotated(), twin.unannotated().extra
    found = {
        name: getattr(prediction, name)
        for name in (*own.ANNOTATIONS, "hint", "attention", "gates", "analysis_note")
        if hasattr(own, name)
    }
    added = {name: value for name, value in prediction.extra.items() if name not in theirs}
    return replace(own, **deepcopy(found), extra=own.extra | deepcopy(added))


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
