"""What every starter's data needs: splits, changes to training records, and the removal of leaks."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from variation import text_key

import sarcasm_suite as ss
from sarcasm_suite.data.splits import make_splits
from sarcasm_suite.records import as_dialogue

Sets = dict[str, list[Any]]  # records, by the name of their set


def last(record: Any) -> str:
    """The text of a post, or of a dialogue's last turn."""
    return as_dialogue(record).turns[-1].text


def nameless(turns: Iterable[str]) -> list[ss.Turn]:
    return [ss.Turn("", text) for text in turns]


def novelty(text: str, source: str) -> float:
    """The share of the text's longer words that the source lacks."""
    words = set(re.findall(r"[a-z]{4,}", text.lower())) - {"author"}
    return sum(word[:5] not in source.lower() for word in words) / max(len(words), 1)


def training(records: Iterable[Any]) -> list[Any]:
    return [replace(each, split="train", video=None) for each in records if each.split in (None, "train")]


def with_val(records: Sequence[Any], share: float) -> list[Any]:
    divided = make_splits(training(records), {"train": 1 - share, "val": share}, seed=0)
    return [*divided, *(each for each in records if each.split == "test")]


def changed(records: Iterable[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Validation and test records stay as they were published."""
    return [change(each) if each.split == "train" else each for each in records]


def with_short_val(records: Iterable[Any], most: int) -> list[Any]:
    """Keep only the first validation records, since each validation costs as much as training on half as many."""
    records = list(records)
    val = [each for each in records if each.split == "val"]
    return [each for each in records if each.split != "val"] + val[:most]


def without_leaks(sets: Sets) -> Sets:
    """Leave out a record whose text stands in a later split of any set. Short texts such as "Thanks" may recur."""
    order = {"train": 0, "val": 1, "test": 2}
    everything = sorted((each for records in sets.values() for each in records), key=lambda each: order[each.split])
    latest = {text_key(last(each)): each.split for each in everything}
    return {
        name: [each for each in records if len(key := text_key(last(each))) < 20 or latest[key] == each.split]
        for name, records in sets.items()
    }
