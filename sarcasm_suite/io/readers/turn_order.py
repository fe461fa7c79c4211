"""The order of a dialogue's rows: by their numbers, or else by their times."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from dateutil import parser

from sarcasm_suite._utils.spilling import Spool
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import names, values

_TIMES = ("createdat", "createdutc", "created", "timestamp", "datetime", "sentat", "postedat")
_CLOCK_ALONE = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?", re.IGNORECASE)
_ANY_DAY = datetime(2000, 1, 1)
_HALF_A_DAY = 12 * 3600


def time_columns(columns: set[str]) -> list[str]:
    """The column that says when a turn was said, or the two that do together."""
    squashed = {names.squash(name): name for name in sorted(columns)}
    whole = [squashed[name] for name in _TIMES if name in squashed]
    return whole[:1] or [squashed[name] for name in ("date", "time") if name in squashed]


class _Place(NamedTuple):
    """What a row says of its place in its dialogue."""

    is_broken: bool
    turn: object
    time: str


def turn_order(rows: Iterable[Entry], times: Sequence[str], source: Source) -> Sequence[int]:
    """Return the rows' numbers, from 0, in the order in which they were said.

    Raises:
        ValueError: A turn's number is no number.
    """
    places = Spool(
        _Place(bool(row.fault), row.fields.get("turn"), " ".join(values.key(row.fields.get(name)) for name in times))
        for row in rows
    )
    as_given = range(sum(1 for _ in places))
    if len(as_given) < 2 or any(place.is_broken for place in places):
        return as_given
    if not any(values.is_blank(place.turn) for place in places):
        numbers = array("d", (values.number(place.turn, "turn") for place in places))
        ranks = _ranks(numbers)
        return as_given if any(numbers[one] == numbers[other] for one, other in pairwise(ranks)) else ranks
    cells = Spool(place.time.strip() for place in places)
    return _by_time(cells, as_given, " and ".join(times), source) if all(cells) else as_given


def _by_time(cells: Spool[str], as_given: range, column: str, source: Source) -> Sequence[int]:
    readings = [found for day_first in (False, True) if (found := _seconds(cells, day_first))]
    if not readings or any(map(_is_rising, readings)):
        return as_given
    only_clock = all(map(_CLOCK_ALONE.fullmatch, cells))
    order: Sequence[int] | None
    if only_clock and max(readings[0]) - min(readings[0]) > _HALF_A_DAY:  # it may have run past midnight
        order = None
    elif any(_is_rising(reversed(each)) for each in readings):
        order = as_given[::-1]  # rows of the same minute are newest first too
    else:
        order = _ranks(readings[0]) if not only_clock and _ranks(readings[0]) == _ranks(readings[-1]) else None
    left = f"Dialogues left in the file's order, which their {column} contradicts without settling another"
    source.repairs[f"Dialogues put in the order of their {column}" if order else left] += 1
    return order or as_given


def _is_rising(keys: Iterable[float]) -> bool:
    return not any(later < earlier for earlier, later in pairwise(keys))


def _ranks(keys: Sequence[float]) -> Sequence[int]:
    as_given = range(len(keys))
    return as_given if _is_rising(keys) else array("I", sorted(as_given, key=keys.__getitem__))


def _seconds(cells: Spool[str], day_first: bool) -> Sequence[float] | None:
    """The cells as times, in the first way that reads them all."""
    ways: tuple[Callable[[str], float | datetime], ...] = (
        float,
        datetime.fromisoformat,
        lambda cell: parser.parse(cell, default=_ANY_DAY, dayfirst=day_first, tzinfos=lambda _, offset: offset),
    )
    for way in ways:
        try:
            return array("d", (_in_seconds(way(cell)) for cell in cells))
        except (ValueError, OverflowError):
            continue
    return None


def _in_seconds(time: float | datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if isinstance(time, datetime) else time
