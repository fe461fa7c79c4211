"""Seeded splits that keep a group together. Not scikit-learn's: a stored run's seed must give the split it had."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.records import values
from sarcasm_suite.records.schema import AnyRecord


def by_split(records: Sequence[AnyRecord]) -> dict[str, list[AnyRecord]]:
    """Records under their split's name. Those without one are training data."""
    splits: dict[str, list[AnyRecord]] = {}
    for record in records:
        splits.setdefault(record.split or "train", []).append(record)
    return splits


def choose_split(records: Sequence[AnyRecord], split: str | None) -> tuple[list[AnyRecord], list[AnyRecord]]:
    """The records to score, and the training records beside them."""
    present = {record.split for record in records}
    wanted = values.split(split) if split else "test" if len(present) != 1 else next(iter(present))
    if wanted not in present:
        others = some(sorted(filter(None, present))) or "no splits"
        raise SarcasmError(
            f"The data has no {wanted} split; it has {others}. Choose one with {argument('split', None)}."
        )
    train = [record for record in records if record.split == "train" != wanted]
    return [record for record in records if record.split == wanted], train


def make_splits(
    records: Sequence[AnyRecord], shares: Mapping[str, float], seed: int, keep_groups: bool = True
) -> list[AnyRecord]:
    """The records in their order, each with a new ``split``. Every split with a share gets at least one group."""
    if any(not 0 <= share <= 1 for share in shares.values()):
        raise SarcasmError("The shares of the splits must be between 0 and 1, and add up to 1 at most.")
    shares = {name: share for name, share in shares.items() if share > 0}
    members: dict[object, list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        members[record.group if keep_groups and record.group else index].append(index)
    groups = list(members.values())
    if len(groups) < len(shares):
        raise SarcasmError(
            f"{len(shares)} splits need at least {len(shares)} groups of records, and there are {len(groups)}. "
            "Add data, or split by record with `sarcasm data split --no-groups`."
        )
    random.Random(seed).shuffle(groups)
    sizes = dict.fromkeys(shares, 0)
    chosen: dict[int, str] = {}
    if max(map(len, groups)) > min(shares.values()) * len(records):
        groups.sort(key=len, reverse=True)  # a group too large for the smallest split has to be placed first
    for position, group in enumerate(groups):
        empty = [name for name in shares if not sizes[name]]
        open_to = empty if len(empty) == len(groups) - position else list(shares)
        name = min(open_to, key=lambda name: (sizes[name] + len(group) / 2) / shares[name])
        sizes[name] += len(group)
        chosen |= dict.fromkeys(group, name)
    ids = distinct_ids(records)
    return [replace(record, id=ids[index], split=chosen[index]) for index, record in enumerate(records)]


def distinct_ids(records: Sequence[AnyRecord]) -> list[str]:
    """An id need be unique only within its split, so a repeated one gains the split's name."""
    uses = Counter(record.id for record in records)
    return [f"{each.split}-{each.id}" if each.id and uses[each.id] > 1 else each.id for each in records]
