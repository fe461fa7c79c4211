"""What runs on a Dask worker.

The scheduler imports this file too, so torch comes in only with a task's pickled parts. Those are opened once the
worker is known to have the same release.
"""

import gc
import logging
import os
import pickle
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from distributed import Worker, get_worker
from tqdm import tqdm

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import file_digest
from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import Caller, SarcasmError, called_from, some

if TYPE_CHECKING:
    from sarcasm_suite.core import Streaming
    from sarcasm_suite.pipeline.jobs.batches import Outcome
    from sarcasm_suite.pipeline.jobs.plans import Plan, Setup

_loaded: dict[bytes, "Streaming"] = {}  # by their pickled order, so a job that is started again finds them
_one_at_a_time = threading.Lock()  # since a batch uses all of the worker's threads


class Order(NamedTuple):
    """What a worker loads. ``devices`` has one for each worker of a local cluster, and is otherwise empty."""

    plan: "Plan"
    setup: "Setup"
    devices: list[str]


def answer(version: str, order: bytes, batch: bytes, files: bytes, caller: Caller, topic: str) -> "Outcome":
    """Answer a batch, with models that are loaded for the first one.

    Args:
        version: The release that sent it.
        order: An ``Order``.
        batch: A ``Batch``.
        files: The digest of each file that the batch names, by its path.
        caller: How messages spell options.
        topic: Under which notices are sent back.
    """
    worker = get_worker()
    if version != __version__:
        raise other_version(f"The worker at {worker.address}", "sarcasm-suite", __version__, version)

    import torch

    from sarcasm_suite.pipeline.jobs.batches import answer_batch

    with _one_at_a_time, called_from(caller):
        torch.set_num_threads(worker.state.nthreads)  # which the engines follow
        _check_files(worker, pickle.loads(files))
        if order not in _loaded:
            _loaded[order] = _load(worker, pickle.loads(order))
        try:
            with _notices_sent(worker, topic):
                return answer_batch(_loaded[order], pickle.loads(batch))
        except (SarcasmError, OSError) as error:  # such as a download that only this machine lacks
            raise SarcasmError(f"On the worker at {worker.address}: {error}") from error


def unload(order: bytes) -> None:
    _loaded.pop(order, None)
    gc.collect()


def other_version(who: str, package: str, theirs: object, ours: str) -> SarcasmError:
    return SarcasmError(f"{who} has {package} {theirs}, and this machine has {ours}. Install the same version there.")


def dask_setup(worker: Worker) -> None:
    """Dask calls this in each worker of a local cluster. The command speaks for them, and stops them at Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, of which Python warns if the worker has to be killed
    with Path(os.devnull).open("w") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)


def _load(worker: Worker, order: Order) -> "Streaming":
    who = f"The worker at {worker.address}"
    plan = order.plan.on(order.devices[int(str(worker.name))]) if order.devices else order.plan
    try:
        model = plan.open()
        setup = plan.setup(model)
    except (SarcasmError, OSError) as error:
        raise SarcasmError(
            f"{who} can't load the models, which it needs at the same paths as this machine. It says: {error}"
        ) from None
    if differing := set(setup.extras) ^ set(order.setup.extras):
        raise SarcasmError(
            f"{who} and this machine would answer differently, since only one of them has "
            f"sarcasm-suite[{','.join(sorted(differing))}]. Install the same extras on both."
        )
    if jobs := sorted({job for job, _ in setup.models.items() ^ order.setup.models.items()}):
        raise SarcasmError(f"{who} finds other files than this machine for the model of {some(jobs)}. Copy it there.")
    return model


def _check_files(worker: Worker, files: Mapping[Path, str]) -> None:
    remedy = "Every worker needs the pictures and clips at the same paths as this machine, as on a shared drive."
    for path, expected in files.items():
        try:
            found = file_digest(path)
        except OSError as error:
            raise SarcasmError(
                f"The worker at {worker.address} can't read {path}: {error.strerror}. {remedy}"
            ) from None
        if found != expected:
            raise SarcasmError(f"The worker at {worker.address} finds another file at {path}. {remedy}")


@contextmanager
def _notices_sent(worker: Worker, topic: str) -> Iterator[None]:
    """Pass on what is logged, such as a download's progress, as it happens."""

    class Sender(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            worker.log_event(topic, [record.levelno, record.getMessage()])

    sender, level = Sender(), log.level
    log.addHandler(sender)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(sender)
        log.setLevel(level)
