"""The page of ``sarcasm test``: scores, training curves, and the worst predictions first."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from sarcasm_suite.metrics.boxes import match
from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.metrics.targets import marked_words
from sarcasm_suite.records import Fields, Post, Record
from sarcasm_suite.report.about import About
from sarcasm_suite.report.cards import gold_of
from sarcasm_suite.report.curves import lay_out, read_curves
from sarcasm_suite.report.pages import prediction_report
from sarcasm_suite.report.tables import Table, confusion_tables, score_table

_MOST_BOXES_SHOWN = 3


def write_test_report(path: Path, run: Path | None, title: str, scores: Fields, predictions: Sequence[Record]) -> None:
    """Write the page. ``run`` is the folder that has the training curves."""
    about = About(title, caution="This model was trained on the made-up sample." if scores["sample"] else "")
    tables: list[Table] = []
    for name, own in scores.get("sets", {"": scores}).items():
        heading = f"{name}, {own['count']:,} records".removeprefix(", ")
        tables += [score_table(own, heading), *confusion_tables(own)]
    recited = scores.get("explainer", {}).get("rougeL") or {}
    context = {
        "modalities": scores["modalities"],
        "tables": tables,
        "recitation": [[split, f"{value:.2f}"] for split, value in recited.items()],
        "curves": [lay_out(name, points) for name, points in (read_curves(run) if run else {}).items()],
    }
    with prediction_report(path, about, "scores.html", **context) as rows:
        for prediction in sorted(map(_with_best_boxes, predictions), key=_merit):
            rows.add(prediction)


def _with_best_boxes(record: Record) -> Record:
    if isinstance(record, Post) and record.boxes:
        return replace(record, boxes=record.boxes[:_MOST_BOXES_SHOWN])
    return record


def _merit(prediction: Record) -> float:
    """Rate a prediction from 0 to 1, by ROUGE-L, word F1, the share of gold boxes found or the gold's probability."""
    gold = gold_of(prediction)
    if gold is None:
        return 1.0
    parts = [
        chances.get(str((gold.labels or {}).get(task)), 0.0) for task, chances in (prediction.scores or {}).items()
    ]
    if isinstance(prediction, Post):
        if prediction.targets is not None and gold.targets is not None:
            ours, theirs = marked_words(gold.text, prediction.targets), marked_words(gold.text, gold.targets)
            parts.append(2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0)
        if prediction.boxes is not None and gold.boxes:
            parts.append(sum(match(prediction.boxes, gold.boxes)) / len(gold.boxes))
    elif prediction.explanation and gold.explanation:
        parts.append(rouge(prediction.explanation, gold.explanation)[2])
    return fmean(parts) if parts else 0.0
