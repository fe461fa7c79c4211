"""One thread that runs the models, on whatever records are waiting."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import Full, Queue
from typing import TYPE_CHECKING

from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.errors import CALLER
from sarcasm_suite.records import Broken, Record

if TYPE_CHECKING:
    from sarcasm_suite.pipeline import ExplainAndClassify

BATCH = 64  # records, past which no further request joins a batch
WAITING = 32  # requests

_Job = tuple[Sequence[Record | Broken], Future[list[Record]]]


class Busy(Exception):
    """Too many requests are waiting."""


class Batcher:
    """Requests that arrive while the models are at work go through them together. None waits for company."""

    def __init__(self, pipeline: Callable[[], "ExplainAndClassify"]) -> None:
        self.pipeline = pipeline
        self._jobs: Queue[_Job] = Queue(WAITING)
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, records: Sequence[Record | Broken], patient: bool = False) -> Future[list[Record]]:
        answer: Future[list[Record]] = Future()
        try:
            self._jobs.put((records, answer), block=patient)
        except Full:
            raise Busy from None
        return answer

    def _work(self) -> None:
        CALLER.set("http")  # for this thread alone
        while True:
            jobs = [self._jobs.get()]
            while not self._jobs.empty() and sum(len(records) for records, _ in jobs) < BATCH:
                jobs.append(self._jobs.get())
            self._run([job for job in jobs if job[1].set_running_or_notify_cancel()])

    def _run(self, jobs: list[_Job]) -> None:
        remarks: Counter[str] = Counter()
        try:
            results = iter(self.pipeline().answer_window([each for own, _ in jobs for each in own], True, remarks))
        except Exception as error:
            for job in jobs:  # one request's fault mustn't cost the others their answers
                self._run([job]) if len(jobs) > 1 else job[1].set_exception(error)
            return
        log_counts(remarks)
        for records, answer in jobs:
            answer.set_result([next(results) for _ in records])
