"""Batches of similar length, the same on every run with one seed and shared out between processes."""

import random
from collections.abc import Callable, Iterator, Sequence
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


def length_batches(lengths: Sequence[float], batch_size: int) -> list[list[int]]:
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


class LengthSampler(DistributedSampler[Draw]):
    """Yields one ``Draw`` a batch. Being a ``DistributedSampler``, it is left alone by Lightning.

    Every process gets the same number of batches, so the first few may be given out twice. Scoring goes by
    position and counts each record once.
    """

    def __init__(
        self, lengths: Sequence[int], batch_size: int, shuffle: bool, seed: int, processes: int = 1, rank: int = 0
    ) -> None:
        batches: Any = range(-(-len(lengths) // batch_size))
        super().__init__(batches, processes, rank, shuffle, seed)
        self.lengths, self.batch_size = lengths, batch_size
        self._resume_at = (0, 0)

    def resume(self, epoch: int, batches_done: int) -> None:
        """Carry on from a checkpoint, leaving out the batches that its epoch has had."""
        self._resume_at = (epoch, batches_done) if batches_done < len(self) else (epoch + 1, 0)
        self.set_epoch(self._resume_at[0])

    def __iter__(self) -> Iterator[Draw]:
        rng = random.Random(f"{self.seed} {self.epoch}")
        noise = _LENGTH_NOISE if self.shuffle else 0
        batches = length_batches([n * rng.uniform(1 - noise, 1 + noise) for n in self.lengths], self.batch_size)
        if self.shuffle:
            rng.shuffle(batches)
        draws = [Draw(batches[index % len(batches)], rng.getrandbits(32)) for index in range(self.total_size)]
        epoch, done = self._resume_at
        yield from draws[self.rank :: self.num_replicas][done if epoch == self.epoch else 0 :]


class Batches(Dataset[Indexed[Any]]):
    """Makes a whole batch from a ``Draw``."""

    def __init__(self, records: Sequence[T], collate: Callable[[list[T]], Any]) -> None:
        self.records, self.collate = records, collate

    def __getitem__(self, draw: Draw) -> Indexed[Any]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(draw.seed)
            return Indexed(draw.indices, self.collate([self.records[index] for index in draw.indices]))
