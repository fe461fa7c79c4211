"""The order of a dialogue's rows: by their numbers, or else by their times."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from dateutil import parser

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


def in_order(rows: list[Entry], times: Sequence[str], source: Source) -> list[Entry]:
    if len(rows) < 2 or any(row.fault for row in rows):
        return rows
    if not any(values.is_blank(row.fields.get("turn")) for row in rows):
        numbers = [values.number(row.fields["turn"], "turn") for row in rows]
        return [rows[n] for n in _ranks(numbers)] if len(set(numbers)) == len(numbers) else rows
    cells = [" ".join(values.key(row.fields.get(name)) for name in times).strip() for row in rows]
    if not all(cells):
        return rows
    readings = [found for day_first in (False, True) if (found := _seconds(cells, day_first))]
    if not readings or any(each == sorted(each) for each in readings):
        return rows
    only_clock = all(map(_CLOCK_ALONE.fullmatch, cells))
    if only_clock and max(readings[0]) - min(readings[0]) > _HALF_A_DAY:  # it may have run past midnight
        order = None
    elif any(each == sorted(each, reverse=True) for each in readings):
        order = list(reversed(range(len(rows))))  # rows of the same minute are newest first too
    else:
        order = _ranks(readings[0]) if not only_clock and _ranks(readings[0]) == _ranks(readings[-1]) else None
    column = " and ".join(times)
    left = f"Dialogues left in the file's order, which their {column} contradicts without settling another"
    source.repairs[f"Dialogues put in the order of their {column}" if order else left] += 1
    return [rows[n] for n in order] if order else rows


def _ranks(keys: Sequence[float]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _seconds(cells: Sequence[str], day_first: bool) -> list[float] | None:
    """The cells as times, in the first way that reads them all."""
    ways: tuple[Callable[[str], Any], ...] = (
        float,
        datetime.fromisoformat,
        lambda cell: parser.parse(cell, default=_ANY_DAY, dayfirst=day_first, tzinfos=lambda _, offset: offset),
    )
    for way in ways:
        try:
            found = list(map(way, cells))
            return found if way is float else [each.replace(tzinfo=each.tzinfo or UTC).timestamp() for each in found]
        except (ValueError, OverflowError):
            continue
    return None
