"""Notices and progress. Both go to standard error, through the ``sarcasm_suite`` logger."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("sarcasm_suite")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 20


def printable(text: object) -> str:
    """Spell out control characters, so that a user's text can't drive the terminal."""
    return _CONTROLS.sub(lambda match: match.group().encode("unicode_escape").decode(), str(text))


def count(number: int, noun: str) -> str:
    """``1 box``, ``2 boxes``."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith(("x", "s")) else "s")


def size_text(size: int) -> str:
    """``1.4 GB``, ``496 MB``, ``2.7 MB``."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.{0 if size >= 1e7 else 1}f} MB"


class Progress:
    """A bar on a terminal, and an occasional line in a log. Silent unless the logger is at INFO or below."""

    def __init__(self, label: str, total: int | None, done: int = 0) -> None:
        self.label, self.total, self.done = label, total, done
        self.shown = time.monotonic()
        self._bar = None
        if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, initial=done, leave=False, dynamic_ncols=True, delay=0.5)

    def advance(self, steps: int = 1, note: str = "") -> None:
        self.done += steps
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(steps)
        elif time.monotonic() - self.shown > _SECONDS_BETWEEN_LINES:
            self.shown = time.monotonic()
            log.info(f"{self.label}: {self.done:,}{f' of {self.total:,}' if self.total else ''} {note}".rstrip())

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield ``items`` while showing progress."""
    progress = Progress(label, total)
    try:
        for item in items:
            yield item
            progress.advance()
    finally:
        progress.close()
