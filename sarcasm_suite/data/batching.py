"""Batches of similar length, the same on every run with one seed and shared out between processes."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch.utils.data import Dataset, DistributedSampler

T = TypeVar("T")

_LENGTH_NOISE = 0.06  # enough to give an example new neighbours each epoch, at little cost in padding


class Draw(NamedTuple):
    """Which examples make a batch, and the seed for their augmentation."""

    indices: list[int]
    seed: int


class Indexed(NamedTuple, Generic[T]):
    """A batch, with its records' positions in their split."""

    indices: list[int]
    batch: T


def length_batches(lengths: Sequence[int], batch_size: int, batch_tokens: int | None = None) -> list[list[int]]:
    """Longest first. A batch has ``batch_size`` examples, or as many as fit in ``batch_tokens``, and at least one."""
    order, start, batches = _longest_first(lengths), 0, []
    while start < len(order):
        room = (batch_tokens or math.inf) / max(lengths[order[start]], 1)
        batches.append(order[start : start + max(int(min(batch_size, room)), 1)])
        start += len(batches[-1])
    return batches


def _longest_first(lengths: Sequence[float]) -> list[int]:
    return sorted(range(len(lengths)), key=lambda index: -lengths[index])


class LengthSampler(DistributedSampler[Draw]):
    """Yields one ``Draw`` a batch. Being a ``DistributedSampler``, it is left alone by Lightning.

    Every process gets the same number of batches, so the first few may be given out twice. Scoring goes by
    position and counts each record once.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        batch_size: int,
        shuffle: bool,
        seed: int,
        processes: int = 1,
        rank: int = 0,
        batch_tokens: int | None = None,
        weights: Sequence[float] | None = None,
    ) -> None:
        self._by_weight: dict[float, list[int]] = {}
        for index, weight in enumerate(weights or [1] * len(lengths)):
            self._by_weight.setdefault(weight, []).append(index)
        for indices in self._by_weight.values() if weights else ():
            random.Random(seed).shuffle(indices)
        first = [lengths[index] for index in self._examples(0)]
        sizes: Any = list(map(len, length_batches(first, batch_size, batch_tokens)))  # the same in every epoch
        super().__init__(sizes, processes, rank, shuffle, seed)
        self.lengths, self.sizes = lengths, sizes
        self._resume_at = (0, 0)

    def resume(self, epoch: int, batches_done: int) -> None:
        """Carry on from a checkpoint, leaving out the batches that its epoch has had."""
        self._resume_at = (epoch, batches_done) if batches_done < len(self) else (epoch + 1, 0)
        self.set_epoch(self._resume_at[0])

    def _examples(self, epoch: int) -> list[int]:
        """An example of weight 2 comes twice an epoch, and one of weight 0.5 every second epoch."""
        chosen: list[int] = []
        for weight, indices in self._by_weight.items():
            number = math.ceil(weight * len(indices))
            chosen += (indices[place % len(indices)] for place in range(epoch * number, (epoch + 1) * number))
        return chosen

    def __iter__(self) -> Iterator[Draw]:
        rng = random.Random(f"{self.seed} {self.epoch}")
        noise = _LENGTH_NOISE if self.shuffle else 0
        examples = self._examples(self.epoch)
        lengths = [self.lengths[index] * rng.uniform(1 - noise, 1 + noise) for index in examples]
        order = (examples[place] for place in _longest_first(lengths))
        batches = [list(islice(order, size)) for size in self.sizes]
        if self.shuffle:
            rng.shuffle(batches)
        draws = [Draw(batches[index % len(batches)], rng.getrandbits(32)) for index in range(self.total_size)]
        epoch, done = self._resume_at
        yield from draws[self.rank :: self.num_replicas][done if epoch == self.epoch else 0 :]


class Batches(Dataset[Indexed[object]]):
    """Makes a whole batch from a ``Draw``."""

    def __init__(self, records: Sequence[T], collate: Callable[[list[T]], object]) -> None:
        self.records, self.collate = records, collate

    def __getitem__(self, draw: Draw) -> Indexed[object]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(draw.seed)
            return Indexed(draw.indices, self.collate([self.records[index] for index in draw.indices]))
