"""Two Dask workers beside one, each pinned to a core of its own. Linux only.

python benchmarks/workers.py data/isarcasm

Two clusters are started on loopback, and each loads the model and answers some rows before it is timed. They then
take turns at the same rows. The time covers reading, sending, answering and joining, but no start-up.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median

from distributed import Client

import sarcasm_suite as ss
from sarcasm_suite.core import Streaming
from sarcasm_suite.core.streaming import WINDOW
from sarcasm_suite.pipeline.jobs.plans import PredictorPlan
from sarcasm_suite.pipeline.jobs.starting import start_job
from sarcasm_suite.pipeline.jobs.workers import Workers

ROUNDS = 3


def start_cluster(stack: ExitStack, cores: Sequence[int]) -> str:
    """Start a scheduler and a worker on each of these cores, and return the scheduler's address."""
    file = f"{stack.enter_context(tempfile.TemporaryDirectory())}/scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]

    def start(*words: str) -> None:
        process = stack.enter_context(subprocess.Popen([*words, *shared], stderr=subprocess.DEVNULL))
        stack.callback(process.kill)

    start(sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", "0")
    for core in cores:
        worker = ["distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        start("taskset", "--cpu-list", str(core), sys.executable, "-m", *worker)
    with Client(scheduler_file=file, set_as_default=False) as client:
        client.wait_for_workers(len(cores), timeout=120)
        return client.scheduler.address


def timed(job: Streaming, texts: list[str]) -> tuple[float, list[object]]:
    start = time.perf_counter()
    scores = [result.scores for result in job.predict(texts)]
    return time.perf_counter() - start, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a data set, whose first texts are used")
    parser.add_argument("--model", default="sarcasm-en", help="a classifier")
    parser.add_argument("--rows", type=int, default=1024)
    args = parser.parse_args()
    texts = [record.text for record in ss.read(args.data)][: args.rows]
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2 or len(texts) < args.rows:
        raise SystemExit(f"This needs two cores and {args.rows:,} texts.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a `kill` stops the clusters too
    plan = PredictorPlan(source=args.model, loading={"device": "cpu"})
    with ExitStack() as stack:
        one, two = (
            stack.enter_context(start_job(plan, Workers(scheduler=start_cluster(stack, own))))
            for own in (cores[:1], cores)
        )
        for job in (one, two):
            job.predict(["Oh good."] * 4 * WINDOW)  # enough batches for every worker to load the model
        ratios = []
        for _ in range(ROUNDS):
            (alone, expected), (together, found) = timed(one, texts), timed(two, texts)
            ratios.append(alone / together)
            same = sum(ours == theirs for ours, theirs in zip(found, expected, strict=True))
            print(f"one worker {alone:.1f} s, two {together:.1f} s; {same:,} of {len(texts):,} answers are the same")
    print(f"{args.model} on {len(texts):,} texts: two workers are {median(ratios):.2f} times as fast as one")


if __name__ == "__main__":
    main()
