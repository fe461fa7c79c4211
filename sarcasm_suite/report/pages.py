"""Self-contained HTML reports. Cards wait in inert templates and are shown a page at a time."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from html import escape
from importlib import resources
from itertools import chain, repeat
from pathlib import Path

from sarcasm_suite._utils.files import atomic
from sarcasm_suite._utils.notices import log
from sarcasm_suite._utils.paths import link_to
from sarcasm_suite.records import Dialogue, Fields, Post, Record
from sarcasm_suite.report.cards import card, gold_of, stylesheet
from sarcasm_suite.report.curves import chart, read_curves
from sarcasm_suite.report.facts import facts
from sarcasm_suite.report.tables import Table, confusion_tables, score_table

_LARGE_PICTURES, _LARGE_SIDE, _SMALL_SIDE = 500, 360, 200  # later cards get small pictures, to keep the file light
_MOST_BOXES_SHOWN = 3


def asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def page_opening(title: str, script: str, style: str = "", talks: bool = False, plays: bool = False) -> str:
    """A page that may run this one script, and load nothing but, if asked, from its own server or a media file."""
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{allowed}'"
    policy += "; connect-src 'self'" * talks + "; media-src 'self' file: blob:" * plays
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><link rel="icon" href="data:,">'
        f'<meta name="viewport" content="width=device-width"><style>{stylesheet()}{asset("page.css")}{style}</style>'
        f"<body><h1>{escape(title)}</h1>"
    )


@contextmanager
def prediction_report(
    path: Path,
    title: str,
    opening: str = "",
    models: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    media: Path | None = None,
) -> Iterator[Callable[[Record], Record]]:
    """Yields a function that adds one record and returns it. The page appears when the block finishes, with the
    ``warnings`` that there are by then. With ``media``, the records are its turns, on a timeline."""
    script = asset("results.js") + asset("report.js") + (asset("timeline.js") if media else "")
    if media:
        source = link_to(media, path.parent)
        opening += asset("timeline.html").format(source=source, name=escape(media.name))
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as page:
        page.write(page_opening(title, script, plays=bool(media)))
        if models:
            page.write(f'<p class="quiet">{escape("; ".join(f"{job}: {name}" for job, name in models.items()))}</p>')
        page.write(f"{opening}{asset('results.html')}\n")
        sides = chain(repeat(_LARGE_SIDE, _LARGE_PICTURES), repeat(_SMALL_SIDE))

        def add(record: Record) -> Record:
            known = escape(json.dumps(facts(record), ensure_ascii=False))
            shown = replace(record, turns=record.turns[-1:]) if media and isinstance(record, Dialogue) else record
            page.write(f'<template>{card(shown, next(sides))}<data value="{known}"></data></template>\n')
            return record

        yield add
        notes = "".join(f'<p class="note">{escape(warning)}</p>' for warning in warnings)
        page.write(f'<aside id="warnings">{notes}</aside><script>{script}</script></body></html>\n')
    log.info(f"Wrote {path}.")


def write_test_report(path: Path, run: Path | None, title: str, scores: Fields, predictions: Sequence[Record]) -> None:
    """The worst predictions come first. ``run`` is the folder that has the training curves."""
    opening = '<p class="note">This model was trained on the made-up sample.</p>' * scores["sample"]
    opening += f"<p>Modalities: {escape(', '.join(scores['modalities']))}.</p>"
    for name, own in scores.get("sets", {"": scores}).items():
        heading = f"{name}, {own['count']:,} records".removeprefix(", ")
        opening += "".join(map(_table, (score_table(own, heading), *confusion_tables(own))))
    if recited := scores.get("explainer", {}).get("rougeL"):
        rows = [[split, f"{value:.2f}"] for split, value in recited.items()]
        opening += "<h2>Recitation</h2><p>A higher score on training rows means recited gold explanations.</p>"
        opening += _table((["rows", "ROUGE-L of the explanations"], rows))
    if curves := run and read_curves(run):
        opening += "<h2>Training</h2>" + "".join(chart(name, points) for name, points in curves.items())
    with prediction_report(path, title, f"{opening}<h2>Worst cases first</h2>") as add:
        for prediction in sorted(map(_with_best_boxes, predictions), key=_merit):
            add(prediction)


def _with_best_boxes(record: Record) -> Record:
    return (
        replace(record, boxes=record.boxes and record.boxes[:_MOST_BOXES_SHOWN]) if isinstance(record, Post) else record
    )


def _merit(prediction: Record) -> float:
    """From 0 to 1: ROUGE-L, word F1, the share of gold boxes found, or the gold class's probability."""
    gold, parts = gold_of(prediction), []
    if gold is None:
        return 1.0
    # The metrics import torch, which a server that only reviews does without.
    from sarcasm_suite.metrics.boxes import match
    from sarcasm_suite.metrics.explanations import rouge
    from sarcasm_suite.metrics.targets import marked_words

    for task, chances in (prediction.scores or {}).items():
        parts.append(chances.get(str((gold.labels or {}).get(task)), 0.0))
    if not isinstance(prediction, Post):
        parts += (
            [rouge(prediction.explanation, gold.explanation)[2]] if prediction.explanation and gold.explanation else []
        )
    else:
        if prediction.targets is not None and gold.targets is not None:
            ours, theirs = (marked_words(gold.text, each.targets or []) for each in (prediction, gold))
            parts.append(2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0)
        if prediction.boxes is not None and gold.boxes:
            parts.append(sum(match(prediction.boxes, gold.boxes)) / len(gold.boxes))
    return sum(parts) / max(len(parts), 1)


def _table(table: Table) -> str:
    header, rows = table
    lines = [
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in (("th", header), *(("td", r) for r in rows))
    ]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
