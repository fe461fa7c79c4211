"""Timing in turns, so that a noisy machine treats every contender alike."""

import multiprocessing
import platform
import resource
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, TypeVar

import torch

T = TypeVar("T")
Contender = Callable[[list[str]], list[Any]]

ROUNDS = 3


def announce() -> None:
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}", flush=True)


def in_turns(contenders: Mapping[str, Callable[[T], Any]], pieces: Sequence[T]) -> dict[str, tuple[float, list[Any]]]:
    """Give each piece of work to every contender before the next. Returns each one's seconds and results."""
    seconds, results = dict.fromkeys(contenders, 0.0), {name: list[Any]() for name in contenders}
    for piece in pieces:
        for name, contender in contenders.items():
            start = time.perf_counter()
            results[name].append(contender(piece))
            seconds[name] += time.perf_counter() - start
    return {name: (seconds[name], results[name]) for name in contenders}


def race(contenders: Mapping[str, Contender], texts: list[str]) -> dict[str, list[Any]]:
    """Prints the speeds, with that of the first contender as a multiple of each. Returns the answers."""
    in_turns(contenders, [texts[:2]])
    size = -(-len(texts) // ROUNDS)
    rounds = [in_turns(contenders, [texts[start : start + size]]) for start in range(0, len(texts), size)]
    ours = next(iter(contenders))
    for name in contenders:
        speed, ratio = len(texts) / sum(r[name][0] for r in rounds), median(r[name][0] / r[ours][0] for r in rounds)
        print(f"{name:28}{speed:8.3f} a second; ours is {ratio:.2f}×", flush=True)
    return {name: [answer for r in rounds for answer in r[name][1][0]] for name in contenders}


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if platform.system() == "Darwin" else 2**20)


def in_own_process(function: Callable[..., T], *arguments: Any) -> T:
    """Peak memory belongs to a process, so each contender that reports it needs its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
