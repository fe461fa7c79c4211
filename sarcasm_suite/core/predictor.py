"""Streaming prediction. It leaves nothing on the model, so threads can share a predictor."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar

import torch

from sarcasm_suite._utils.files import digest
from sarcasm_suite.core.streaming import Streaming
from sarcasm_suite.data.batching import length_batches
from sarcasm_suite.errors import require_positive, unknown
from sarcasm_suite.nn import FastLinears, choose_attention, choose_device, moved
from sarcasm_suite.records import Broken, Dialogue, Kind, Record, as_dialogue, refuse
from sarcasm_suite.storage.sources import fingerprint, model_files

M = TypeVar("M", bound=Any)  # a TaskModule, which imports this file
T = TypeVar("T")
Precision: TypeAlias = Literal["32", "bf16", "int8"]

_SETTINGS = ("name", "batch_size", "decoding", "details", "_min_score")
_lock, _borrowers = threading.Lock(), Counter[int]()  # by the id of a network that is in training


class StandIn(NamedTuple):
    """A model whose text network is an engine's. It can only predict."""

    engine: str
    module: Any
    open_whole: Callable[[], Any]
    load_again: Callable[[], Any]  # in another process


class Predictor(Streaming, Generic[M]):
    """Raw input to records with predictions. ``module`` is the LightningModule."""

    PRECISIONS: tuple[str, ...] = ("32", "bf16")
    BATCH_SIZE = 32
    _stand_in: StandIn | None = None

    def __init__(
        self, module: M, device: str | None = None, precision: Precision = "32", batch_size: int | None = None
    ) -> None:
        if str(precision) not in self.PRECISIONS:
            raise unknown(f"precision for {type(module).__name__}", str(precision), self.PRECISIONS)
        require_positive(batch_size=batch_size)
        self.spec = module.spec  # which a model without weights refuses
        with torch.inference_mode(False):
            self._module: M | None = module if device is None else module.to(choose_device(device))
        self.precision, self.batch_size = str(precision), batch_size or self.BATCH_SIZE
        choose_attention(module.network, module.device, self.precision == "bf16")
        self._linears = FastLinears(self.precision)
        self._loaded: tuple[Path, str] | None = None

    @property
    def module(self) -> M:
        """Where an engine predicts, it is opened on first use, and takes the engine's place once it is changed."""
        if self._module is None:
            assert self._stand_in is not None
            whole = self._stand_in.open_whole()
            self._as_opened, self._module = _state_of(whole), whole
        return self._module

    @module.setter
    def module(self, module: M) -> None:
        self._module, self._stand_in = module, None

    @property
    def running(self) -> M:
        """What predicts: ``module``, or its stand-in."""
        if self._stand_in and (self._module is None or _state_of(self._module) == self._as_opened):
            return self._stand_in.module
        return self.module

    @property
    def engine(self) -> str:
        """What runs the text network: ``torch``, ``onnx`` or ``ctranslate2``."""
        return self._stand_in.engine if self._stand_in and self.running is self._stand_in.module else "torch"

    def run_on(self, stand_in: StandIn) -> None:
        self._stand_in, self._module = stand_in, None

    @property
    def kind(self) -> Kind:
        return self.running.DATA.KIND

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.running.tasks

    @property
    def source(self) -> Path | None:
        """The model folder or checkpoint that it was loaded from, until the model or those files change."""
        return self._loaded[0] if self._loaded and self._loaded[1] == self._state(self._loaded[0]) else None

    @source.setter
    def source(self, path: Path) -> None:
        self._loaded = path, self._state(path)

    @property
    def identity(self) -> str | None:
        how = self.precision if self.engine == "torch" else self.engine
        return f"{fingerprint(path)}-{how}" if (path := self.source) else None

    def save(self, folder: str | os.PathLike[str]) -> None:
        self.module.save(folder)

    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        results = list(self._prepare(list(window), remarks))
        refuse([each for each in results if isinstance(each, Broken)], skip_invalid)
        ready = {index: each for index, each in enumerate(results) if not isinstance(each, Broken)}
        model, firsts = self.running, dict[Hashable, int]()
        is_ours = "class" not in model.names()  # a user's class may read any field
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
                results[index] = _answered_as(ready[index], ready[first], results[first])
        return results

    def _prepare(self, records: list[Any], remarks: Counter[str]) -> list[Any]:
        """Each record as the model will see it, or ``Broken``. Counts what the user should be told."""
        return list(map(as_dialogue, records)) if self.kind == "dialogues" else records

    def _is_text_alone(self, record: Any) -> bool:
        return not self.spec.modalities

    def _collator(self) -> Any:
        return self.running.collator()

    def _run(self, records: list[Any], batch: Any, *options: Any) -> list[Any]:
        with self._linears.applied_to(self.running.text_network):
            outputs = self.running.infer(batch, *options)
        return self.running.annotate(records, outputs)

    def _state(self, path: Path) -> str:
        files = [file.stat().st_mtime_ns for file in model_files(path) if file.exists()]
        return digest([files, _state_of(self.running)])

    def __copy__(self) -> Self:
        vars(other := _blank(type(self))).update(vars(self))
        return other

    def __reduce_ex__(self, protocol: Any) -> Any:
        """With its weights or, where an engine holds those, as the call that loaded it."""
        if self.engine == "torch":
            return _blank, (type(self),), vars(self) | {"_module": self.module, "_stand_in": None}
        assert self._stand_in is not None
        return self._stand_in.load_again, (), {name: value for name, value in vars(self).items() if name in _SETTINGS}


def _blank(kind: type[T]) -> T:
    return object.__new__(kind)


def _state_of(module: Any) -> str:
    return digest([module.hparams, str(module.device), [weight._version for weight in module.parameters()]])


def _words(record: Record) -> Hashable:
    return (*record.turns, record.hint) if isinstance(record, Dialogue) else record.text


def _answered_as(record: Record, twin: Record, prediction: Record) -> Record:
    """The ``prediction`` for ``twin``, with the id, the gold and the other fields of ``record``."""
    own, theirs = record.unannotated(), twin.unannotated().extra
    found = {
        name: getattr(prediction, name)
        for name in (*own.ANNOTATIONS, "hint", "attention", "gates")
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
