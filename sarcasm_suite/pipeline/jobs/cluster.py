"""A Dask cluster as a job's runner: one that is started here, or the user's own."""

import logging
import pickle
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pkgutil import resolve_name
from queue import Empty, Queue

import dask
import distributed
import torch
from distributed import Client, Future, KilledWorker, LocalCluster

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import file_digest
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.errors import CALLER, SarcasmError, argument, by_caller
from sarcasm_suite.nn import choose_device
from sarcasm_suite.pipeline.jobs import tasks
from sarcasm_suite.pipeline.jobs.answers import media_of
from sarcasm_suite.pipeline.jobs.batches import Batch, Outcome
from sarcasm_suite.pipeline.jobs.plans import Plan, Setup
from sarcasm_suite.pipeline.jobs.workers import Workers
from sarcasm_suite.records import Fields, Record

_WINDOWS_A_WORKER = 2
_PATIENCE_SECONDS = 10  # after which we look whether any worker is left
_DASK_LOGGERS = ("distributed", "distributed.client", "distributed.gc")
_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],  # Dask always opens an HTTP port, which then serves nothing
    "distributed.worker.http.routes": [],
    "distributed.worker.preload": [tasks.__name__],
    "distributed.worker.profile.enabled": False,
    "distributed.nanny.pre-spawn-environ": {},  # it would set one thread for every library, in this process too
}


class Cluster:
    """Sends batches to the workers. Dask gives those of a worker that dies to another."""

    def __init__(self, client: Client, workers: Workers, order: bytes) -> None:
        self._client, self._workers, self._order = client, workers, order
        self._batches: dict[Future, Batch] = {}
        self._finished: Queue[Future] = Queue()
        self._topic = f"sarcasm-{uuid.uuid4().hex}"
        self._told: set[str] = set()
        client.subscribe_topic(self._topic, self._tell)

    def windows_ahead(self) -> int:
        return _WINDOWS_A_WORKER * max(self._count_workers(), 1)

    def submit(self, batch: Batch) -> None:
        records = list(map(_with_absolute_paths, batch.records))
        files = {path: file_digest(path) for record in records for path in media_of(record).values() if path.is_file()}
        parts = pickle.dumps(replace(batch, records=records)), pickle.dumps(files)
        with self._faults_named():
            future = self._client.submit(
                tasks.answer, __version__, self._order, *parts, CALLER.get(), self._topic, pure=False
            )
        self._batches[future] = batch
        future.add_done_callback(self._finished.put)

    def next_finished(self) -> tuple[Batch, Outcome]:
        future = None
        while future is None:
            try:
                future = self._finished.get(timeout=_PATIENCE_SECONDS)
            except Empty:
                self._count_workers()
        try:
            return self._batches.pop(future), future.result()
        except CancelledError:
            raise self._lost() from None
        except KilledWorker:
            remedy = f"Give fewer {argument('devices', None)}" if self._workers.devices else "Give the workers more"
            raise SarcasmError(
                f"The same records ended one worker after another, most likely for want of memory. {remedy}, or take "
                "smaller models."
            ) from None

    def _count_workers(self) -> int:
        """Ask the scheduler, since workers may come and go, and say so if there are none."""
        with self._faults_named():
            number = len(self._client.nthreads())
        if not number and self._workers.scheduler:
            self._tell_once(logging.WARNING, f"The scheduler at {self._workers.scheduler} has no workers. Waiting.")
        return number

    def _tell(self, event: tuple[float, tuple[int, str]]) -> None:
        _, (level, message) = event
        self._tell_once(level, message)

    def _tell_once(self, level: int, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            log.log(level, message)

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a closed client raises whatever the call first stumbles on
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise self._lost() from error
            raise

    def _lost(self) -> SarcasmError:
        return SarcasmError(f"The connection to the scheduler at {self._workers.scheduler or '127.0.0.1'} was lost.")


@contextmanager
def open_cluster(workers: Workers, plan: Plan, setup: Setup) -> Iterator[Cluster]:
    """Start or join a cluster, whose workers are to load this plan and find this setup.

    Raises:
        SarcasmError: It can't be started or reached, or has other versions than this machine.
    """
    devices = _devices(plan.loading.get("device", "auto"), workers.devices) if workers.devices else []
    order = pickle.dumps(tasks.Order(plan, setup, devices))
    with ExitStack() as stack:
        stack.enter_context(_dask_silenced())
        if workers.scheduler:
            client = stack.enter_context(_join(workers.scheduler))
            _check_versions(client, workers.scheduler)
            stack.callback(_unload, client, order)
            log.info(f"Joined the cluster at {workers.scheduler}, of {count(len(client.nthreads()), 'worker')}.")
        else:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            client = stack.enter_context(Client(stack.enter_context(_start(workers.devices)), set_as_default=False))
            log.info(f"Started {count(workers.devices, 'worker')}.")
        yield Cluster(client, workers, order)


def _devices(name: str, number: int) -> list[str]:
    """Return each local worker's device: the CPU, or a GPU of its own."""
    device = choose_device(name)
    if device.type == "cpu" or number == 1:
        return [str(device)] * number
    first, there = device.index or 0, torch.accelerator.device_count()
    if first + number > there:
        raise SarcasmError(f"{argument('devices', None)} is {number}, and from {device} on there are {there - first}.")
    return [f"{device.type}:{first + index}" for index in range(number)]


def _start(number: int) -> LocalCluster:
    try:
        return LocalCluster(
            n_workers=number,
            threads_per_worker=max(torch.get_num_threads() // number, 1),
            memory_limit=0,  # or Dask would take a large model for a leak, and restart its worker
            host="127.0.0.1",
            security=True,  # with keys made for this job, so that no other user of the machine can send it code
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    except RuntimeError as error:
        guard = ' Each imports your script, so make the call under `if __name__ == "__main__":`.'
        raise SarcasmError(f"The workers didn't start ({error})." + by_caller("", python=guard)) from error


def _join(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise SarcasmError(f"No Dask scheduler answers at {address}: {error}") from None


def _check_versions(client: Client, address: str) -> None:
    """Ask with a function of Python's own, which a machine without our package can run too."""
    packages = {"distributed": ("Dask", distributed.__version__), "sarcasm_suite": ("sarcasm-suite", __version__)}
    for module, (package, ours) in packages.items():
        asked = f"{module}:__version__"
        on_workers = client.run(resolve_name, asked, on_error="return")
        found = {f"The worker at {worker}": version for worker, version in on_workers.items()}
        try:
            found[f"The scheduler at {address}"] = client.run_on_scheduler(resolve_name, asked)
        except ImportError as error:
            found[f"The scheduler at {address}"] = error
        for who, theirs in found.items():
            if isinstance(theirs, ImportError):
                raise SarcasmError(f"{who} lacks {package}. Install sarcasm-suite[cluster] {__version__} there.")
            if isinstance(theirs, str) and theirs != ours:  # any other error is that of a worker which is leaving
                raise tasks.other_version(who, package, theirs, ours)


def _unload(client: Client, order: bytes) -> None:
    """Give the user's workers their memory back, if they can still be reached."""
    if client.status == "running":
        with suppress(OSError):
            client.run(tasks.unload, order, on_error="ignore")


def _with_absolute_paths(record: Record) -> Record:
    paths: Fields = {name: path.absolute() for name, path in media_of(record).items()}
    return replace(record, **paths) if paths else record


@contextmanager
def _dask_silenced() -> Iterator[None]:
    levels = {logger: logger.level for logger in map(logging.getLogger, _DASK_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
