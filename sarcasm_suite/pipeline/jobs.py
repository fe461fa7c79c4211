"""A large prediction, over several processes. It keeps the order of its input, and carries on after a kill."""

import logging
import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from typing import Self

import torch

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import AnyPath, atomic, cache_home, digest
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Predictor, Streaming, windows
from sarcasm_suite.errors import CALLER, SarcasmError
from sarcasm_suite.nn import choose_device
from sarcasm_suite.records import Broken, Fields, Kind, Record

Opening = Callable[[str], Streaming]  # a device's name to a predictor
_Answered = tuple[list[Record], Counter[str]]

_worker: dict[str, Streaming] = {}


class Job(Streaming):
    """Each process answers a window at a time, on a GPU of its own or on its share of the CPU's threads.

    Until ``out`` is whole, finished windows wait in the cache, under a digest of the model, the ``settings`` and
    their input. So a job that is started again reuses them only where it would give the same.
    """

    def __init__(
        self, opening: Opening, device: str, number: int, out: AnyPath | None, settings: Mapping[str, object]
    ) -> None:
        devices, context = _devices(device, number), multiprocessing.get_context("spawn")
        predictor = opening(devices[0])  # which downloads and converts, once
        if not isinstance(predictor, Predictor):
            raise SarcasmError("--devices is for a model that runs here. An LLM has --llm-concurrency.")
        self._kind, self._tasks, self._number = predictor.kind, predictor.tasks, number
        self._models = predictor.models
        self._identity = digest([__version__, predictor.identity, settings])
        self._folder = cache_home() / "jobs" / digest(Path(out).resolve())[:32] if out else None
        free = context.SimpleQueue()
        for each in devices:
            free.put(each)
        self._pool = ProcessPoolExecutor(number, context, _start, (opening, free, torch.get_num_threads() // number))

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def tasks(self) -> tuple[str, ...]:
        return self._tasks

    @property
    def models(self) -> Mapping[str, str]:
        return self._models

    def __enter__(self) -> Self:
        if self._folder:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._folder and error is None:
            shutil.rmtree(self._folder)

    def predict_window(self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]) -> list[Record]:
        return list(self.answer_all(window, skip_invalid, remarks))

    def answer_all(
        self, given: Iterable[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> Iterator[Record]:
        waiting: deque[Future[_Answered]] = deque()

        def oldest() -> list[Record]:
            results, own = waiting.popleft().result()
            remarks.update(own)
            return results

        try:
            for window in windows(given):
                key = digest([self._identity, [_content(each) for each in window]])
                waiting.append(self._pool.submit(_answer, window, skip_invalid, self._folder and self._folder / key))
                yield from oldest() if len(waiting) > 2 * self._number else ()
            while waiting:
                yield from oldest()
        except BrokenExecutor:
            raise SarcasmError(
                "A process of this job died, most likely for want of memory. Run it again with fewer --devices."
            ) from None


def _content(item: Record | Broken) -> Fields:
    return (item.as_result() if isinstance(item, Broken) else item).to_dict()


def _devices(name: str, number: int) -> list[str]:
    device = choose_device(name)
    if device.type == "cpu" or number == 1:
        return [str(device)] * number
    first, there = device.index or 0, torch.accelerator.device_count()
    if first + number > there:
        raise SarcasmError(f"--devices is {number}, and from {device} on there are {there - first}.")
    return [f"{device.type}:{first + index}" for index in range(number)]


def _start(opening: Opening, free: "SimpleQueue[str]", threads: int) -> None:
    def leave_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    log.setLevel(logging.ERROR)  # the first process has said it all
    CALLER.set("command")  # only the command starts a job
    torch.set_num_threads(max(threads, 1))
    _worker["predictor"] = opening(free.get())


def _answer(window: list[Record | Broken], skip_invalid: bool, kept: Path | None) -> _Answered:
    if kept and kept.exists():  # in a folder that only this user can write to
        results, remarks = pickle.loads(kept.read_bytes())
        return results, remarks + Counter({"Records that an earlier start of this job had answered": len(window)})
    remarks = Counter[str]()
    answered = _worker["predictor"].answer_window(window, skip_invalid, remarks), remarks
    if kept:
        with atomic(kept) as partial:
            partial.write_bytes(pickle.dumps(answered))
    return answered
