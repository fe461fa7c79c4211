"""What the server's page is sent: the page itself, a table's rows, and the preview of an upload.

Its templates, styles and scripts are in ``report/``, beside those that it shares with the report.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict

from sarcasm_suite.errors import ColumnsUnclear, SarcasmError
from sarcasm_suite.records import Broken, Fields, Record, values
from sarcasm_suite.records.wording import class_name
from sarcasm_suite.report.about import About
from sarcasm_suite.report.cards import card
from sarcasm_suite.report.facts import Facts, facts
from sarcasm_suite.report.rendering import template
from sarcasm_suite.serve.tables import ReviewedRow
from sarcasm_suite.serve.uploads import Upload

_PICTURE_SIDE = 240
_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 5, 200
_WORDS_IN_A_TEXT = 2  # on average, above which a column is suggested
_YES_OR_NO = {"0": 0.0, "1": 0.0}


class TaskChoices(TypedDict):
    """A task's classes, those that a row has, and whether it may have several."""

    classes: list[str]
    chosen: list[str]
    several: bool


class Editable(TypedDict):
    """What the editor needs of a row. ``yes`` and ``no`` are the classes of sarcasm, if it has those two."""

    text: str
    targets: list[tuple[int, int]]
    tasks: dict[str, TaskChoices]
    yes: str | None
    no: str | None


class ShownRow(TypedDict):
    """One row of a table. A row that no model could read has nothing ``editable``."""

    card: str
    facts: Facts
    editable: Editable | None
    version: str


def front_page(limits: Mapping[str, int], review: str, themes: bool) -> str:
    """Return the page. It opens on the table called ``review``, if any, and offers uploads ``themes`` by default."""
    return template("server.html").render(limits=limits, review=review, themes=themes)


def about_panel(about: About) -> str:
    return template("about.html").render(about=about)


def shown_row(row: ReviewedRow, threshold: float) -> ShownRow:
    record = row.record
    return {
        "card": card(record, _PICTURE_SIDE, threshold),
        "facts": facts(record, threshold),
        "editable": _editable(record) if record.error is None else None,
        "version": row.version,
    }


def preview(upload: Upload) -> Fields:
    """Say how an upload would be read, or what stops that. Either way, show its first rows if it has any."""
    nothing: Fields = {"header": [], "rows": [], "columns": {}, "broken": [], "broken_count": 0, "fault": None}
    try:
        records, findings = replace(upload, skip_invalid=True).read()
    except ColumnsUnclear as error:
        return nothing | _columns_to_choose_from(upload, error.header) | {"fault": str(error)}
    except SarcasmError as error:
        return nothing | {"fault": str(error)}
    return {
        **nothing,
        **_first_rows([cells for record in records[: 4 * _PREVIEW_ROWS] if (cells := _cells(record))]),
        **({} if any(record.row for record in records) else {"header": []}),
        "columns": dict(findings.columns),
        "read": findings.summary(),
        "warnings": findings.notices(),
        "broken": [str(each)[:_PREVIEW_CHARACTERS] for each in findings.broken[:_PREVIEW_ROWS]],
        "broken_count": len(findings.broken),
    }


def _columns_to_choose_from(upload: Upload, header: Sequence[str]) -> Fields:
    """Return the first rows of a table whose text column isn't known, and suggest the column with the most words."""
    names = [name for name in header if name.strip()]
    with suppress(SarcasmError, IndexError):  # any column will do as the text, to get at the cells
        records, _ = replace(upload, columns={"text": names[0]}, skip_invalid=True).read()
        rows = [record.row.cells for record in records[: 4 * _PREVIEW_ROWS] if record.row]
        words = {name: sum(len(str(cells.get(name) or "").split()) for cells in rows) for name in rows[0]}
        wordiest = max(words, key=words.__getitem__)
        return _first_rows(rows) | {"suggested": wordiest if words[wordiest] > _WORDS_IN_A_TEXT * len(rows) else None}
    return {"header": names}


def _cells(record: Record | Broken) -> Mapping[str, object]:
    """Return a row's cells or, where the input is no table, the turn that would be judged."""
    if record.row:
        return record.row.cells
    return {} if isinstance(record, Broken) else {"text": str(record.spoken()[-1])}


def _first_rows(rows: Sequence[Mapping[str, object]]) -> Fields:
    def as_text(cell: object) -> str:
        return "" if values.is_blank(cell := values.as_json(cell)) else str(cell)[:_PREVIEW_CHARACTERS]

    header = list(dict.fromkeys(name for cells in rows for name in cells))
    return {"header": header, "rows": [[as_text(cells.get(name)) for name in header] for cells in rows[:_PREVIEW_ROWS]]}


def _editable(record: Record) -> Editable:
    scores, labels = record.scores or {"sarcasm": _YES_OR_NO}, record.labels or {}
    tasks: dict[str, TaskChoices] = {
        task: {
            "classes": [class_name(name, chances) for name in chances],
            "chosen": [class_name(name, chances) for name in values.classes(labels[task])] if task in labels else [],
            "several": isinstance(labels.get(task), list),
        }
        for task, chances in sorted(scores.items(), key=lambda pair: pair[0] != "sarcasm")
    }
    sides = {str(values.yes_or_no(name)): name for name in scores.get("sarcasm", ())}
    if sides.keys() != {"0", "1"}:
        sides = {}
    targets = [(span.start, span.end) for span in record.targets or ()]
    return {"text": record.text, "targets": targets, "tasks": tasks, "yes": sides.get("1"), "no": sides.get("0")}
