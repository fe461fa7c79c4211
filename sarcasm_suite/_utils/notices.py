"""Notices and progress. Both go to standard error, through the ``sarcasm_suite`` logger."""

import io
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

log = logging.getLogger("sarcasm_suite")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Spell out control characters, so that a user's text can't drive the terminal."""
    return _CONTROLS.sub(lambda match: match.group().encode("unicode_escape").decode(), str(text))


def count(number: int, noun: str) -> str:
    """``1 box``, ``2 boxes``."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith(("x", "s")) else "s")


def log_counts(remarks: Mapping[str, int]) -> None:
    for remark, number in remarks.items():
        if number:
            log.warning(f"{remark}: {number:,}.")


@contextmanager
def listening() -> Iterator[list[str]]:
    """A list that gains each warning that is logged within the block."""
    heard: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in heard:
            heard.append(record.getMessage())
        return True

    log.addFilter(note)
    try:
        yield heard
    finally:
        log.removeFilter(note)


def size_text(size: int) -> str:
    """``1.4 GB``, ``496 MB``, ``2.7 MB``."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.{0 if size >= 1e7 else 1}f} MB"


class _Lines(io.StringIO):
    def write(self, text: str) -> int:
        if line := text.strip():
            log.info(line)
        return len(text)


def track(items: Iterable[Any] | None, label: str, total: float | None, done: int = 0) -> tqdm:
    """A bar on a terminal, and an occasional line in a log. Silent unless the logger is at INFO or below."""
    line = "{desc}: {n_fmt} of {total_fmt}"
    in_log = {"file": _Lines(), "bar_format": line, "mininterval": 20, "maxinterval": 600, "delay": 20, "position": 0}
    style = {"dynamic_ncols": True, "delay": 0.5} if sys.stderr.isatty() else in_log
    silent = not log.isEnabledFor(logging.INFO)
    return tqdm(items, label, total, leave=False, initial=done, miniters=1, disable=silent, **style)
