"""The report: one HTML file that needs no connection. Its rows wait as JSON, and are drawn as they are reached."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from markupsafe import Markup

from sarcasm_suite._utils.files import atomic
from sarcasm_suite._utils.notices import log
from sarcasm_suite.records import Record
from sarcasm_suite.report.about import About
from sarcasm_suite.report.cards import card
from sarcasm_suite.report.facts import facts, facts_for_rates
from sarcasm_suite.report.media import describe_media
from sarcasm_suite.report.rendering import template

_LARGE_PICTURES, _LARGE_SIDE, _SMALL_SIDE = 500, 360, 200  # later cards get small pictures, to keep the file light


class ReportRows:
    """The rows of a report. They wait in a temporary file, since the page opens with what is known only at the end."""

    def __init__(self, spool: IO[str], threshold: float) -> None:
        self._spool, self._threshold = spool, threshold
        self._shown = 0

    def add(self, record: Record) -> Record:
        """Give the record a card, and return it."""
        side = _LARGE_SIDE if self._shown < _LARGE_PICTURES else _SMALL_SIDE
        self._shown += 1
        self._write({"facts": facts(record, self._threshold), "card": card(record, side, self._threshold)})
        return record

    def count(self, record: Record) -> None:
        """Count a record in the rates, without showing it."""
        self._write({"facts": facts_for_rates(record, self._threshold)})

    def __iter__(self) -> Iterator[Markup]:
        self._spool.seek(0)
        return map(Markup, self._spool)

    def _write(self, row: object) -> None:
        text = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
        # Only these two can end a script element, or hide its end. Jinja's `tojson` would double a card's size.
        self._spool.write(text.replace("</", "<\\/").replace("<!--", "<\\u0021--") + "\n")


@contextmanager
def prediction_report(path: Path, about: About, layout: str = "report.html", **context: object) -> Iterator[ReportRows]:
    """Yield the rows to add to. The page appears when the block finishes.

    Args:
        path: The file to write.
        about: What the page says above its rows.
        layout: The template, which gets ``context`` too.
    """
    with atomic(path) as partial, TemporaryFile("w+", encoding="utf-8", newline="\n", dir=partial.parent) as spool:
        media = describe_media(about.media, path.parent) if about.media else None
        rows = ReportRows(spool, about.threshold)
        yield rows
        with partial.open("w", encoding="utf-8", newline="") as page:
            page.writelines(template(layout).generate(about=about, rows=rows, media=media, **context))
    log.info(f"Wrote {path}.")
