"""Scores for predictions from any model, with intervals, clean subsets and a paired test."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.data import choose_split
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.evaluation import intervals
from sarcasm_suite.evaluation.overlap import clean_subsets
from sarcasm_suite.evaluation.predictions import Predictions, join
from sarcasm_suite.io import Reader
from sarcasm_suite.metrics import BY_FIELD, RecordMetric, Scores, label_metric
from sarcasm_suite.metrics.explanations import WORDNET_COMMAND
from sarcasm_suite.records import Dialogue, Post, Record, with_explanation, with_label
from sarcasm_suite.records.reviews import without_guesses


def score(
    gold: str | os.PathLike[str] | Sequence[Record],
    predictions: Predictions,
    *,
    split: str | None = None,
    against: Predictions | None = None,
    train: Sequence[Record] | None = None,
    explanation: Literal["original", "english"] = "original",
    seed: int = 0,
    metrics: Sequence[type[RecordMetric]] = (),
) -> Scores:
    """Score every field that the predictions have, as percentages. An undefined score is None.

    Example:
        >>> ss.score("data/wits", "predictions.jsonl")["rouge2"]

    Args:
        gold: A data set, a file, or records.
        predictions: A file or records, with the gold records' ids in any order.
        split: The split to score. By default ``test``, or all the records where there is just one split.
        against: Other predictions, for a paired test of each difference, under ``against``.
        train: Training records, for scores on the ``subsets`` that overlap none. By default, the data set's own.
        explanation: Which of the gold explanations to compare with.
        seed: Seeds the bootstrap, whose 95 % intervals are under ``intervals``.
        metrics: Your own ``RecordMetric`` classes, which are scored beside ours.

    Returns:
        Each score by its name, with their ``intervals`` and the ``count`` of records.

    Raises:
        SarcasmError: A file can't be read, or the predictions don't have each gold id once.
    """
    records = Reader(open_files=False).read(gold) if isinstance(gold, str | os.PathLike) else gold
    chosen, own_train = choose_split(without_guesses(records, "The gold data"), split)
    train = own_train if train is None else train
    if explanation == "english":
        chosen, train = (
            [with_explanation(r, "english") if isinstance(r, Dialogue) else r for r in each] for each in (chosen, train)
        )
    ours = join(chosen, predictions)
    measured = measure(chosen, ours, metrics)
    scores = _computed(measured)
    if "meteor_no_synonyms" in scores:
        log.warning(f"WordNet isn't installed, so METEOR matches no synonyms. To install it: {WORDNET_COMMAND}")
    draws = _resampled(measured, seed)
    scores |= {"count": len(chosen), "intervals": {name: intervals.interval(found) for name, found in draws.items()}}
    for name, ids in clean_subsets(chosen, train).items() if train else ():
        rows = [index for index, record in enumerate(chosen) if record.id in ids]
        part = measure([chosen[row] for row in rows], [ours[row] for row in rows], metrics, may_be_empty=True)
        scores.setdefault("subsets", {})[name] = _computed(part) | {"count": len(rows)}
    if against is not None:
        other = measure(chosen, join(chosen, against), metrics)
        theirs, their_draws = _computed(other), _resampled(other, seed)
        scores["against"] = {
            name: intervals.paired_test(mine, yours, draws[name] - their_draws[name])
            for name in draws
            if (mine := lookup(scores, name)) is not None and (yours := lookup(theirs, name)) is not None
        }
        if not scores["against"]:
            raise SarcasmError("The two sets of predictions have no score in common, so they can't be compared.")
    return scores


def plain_scores(gold: Sequence[Record], predictions: Sequence[Record]) -> Scores:
    """The scores alone, for predictions that are already in the gold order."""
    return _computed(measure(gold, predictions))


def lookup(scores: Scores, name: str) -> Any:
    """A score by its flat or dotted name, or None."""
    outer, _, inner = name.rpartition(".")
    return (scores.get(outer, {}) if outer else scores).get(inner)


def measure(
    gold: Sequence[Record],
    predictions: Sequence[Record],
    others: Sequence[type[RecordMetric]] = (),
    may_be_empty: bool = False,
) -> list[RecordMetric]:
    """An updated metric for each field that is both predicted and annotated."""
    for task in {task for prediction in predictions for task in prediction.labels or ()}:
        gold = [with_label(record, task) for record in gold]
    if any(isinstance(record, Post) and record.picture_source is not None for record in gold):
        gold = [record if record.picture_source is not None else replace(record, boxes=None) for record in gold]
    metrics = []
    for name, value, metric in _parts(gold, predictions):
        annotated = [
            (ours, theirs) for ours, theirs in zip(predictions, gold, strict=True) if value(theirs) is not None
        ]
        lacking = [theirs.id for ours, theirs in annotated if value(ours) is None]
        if len(lacking) == len(annotated):
            continue
        if lacking:
            raise SarcasmError(
                f"Some predictions have {name}, but {count(len(lacking), 'other')} don't: {some(lacking)}."
            )
        metrics.append(metric(sync_on_compute=False))
        metrics[-1].update(*zip(*annotated, strict=True))
    for other in others:
        metrics.append(other(sync_on_compute=False))
        metrics[-1].update(predictions, gold)
    if not metrics and not may_be_empty:
        raise SarcasmError(
            "Nothing can be scored: no explanation, targets, boxes or label is both predicted and in the gold data."
        )
    return metrics


def _parts(gold: Sequence[Record], predictions: Sequence[Record]) -> Iterator[tuple[str, Any, Any]]:
    """Each field that can be predicted: its name, what reads it from a record, and its metric."""
    for field, metric in BY_FIELD.items():
        yield field, lambda record, field=field: getattr(record, field, None), metric
    for task in dict.fromkeys(task for record in gold for task in record.labels or ()):
        classes = [label for record in (*gold, *predictions) if (label := _label(task, record)) is not None]
        if 0 in classes and 1 in classes and (words := {each for each in classes if isinstance(each, str)}):
            log.warning(f"{task} is 0 or 1, but also {some(sorted(words))}, so it is scored as several classes.")
        yield f"a label for {task}", partial(_label, task), partial(label_metric, task, classes)


def _label(task: str, record: Record) -> Any:
    return (record.labels or {}).get(task)


def _computed(metrics: Sequence[RecordMetric]) -> Scores:
    return {name: value for metric in metrics for name, value in metric.compute().items()}


def _resampled(metrics: Sequence[RecordMetric], seed: int) -> Scores:
    return {name: draws for metric in metrics for name, draws in intervals.resampled(metric, seed).items()}
