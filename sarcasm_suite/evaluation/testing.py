"""Score a trained run on a split, beside the trivial baselines."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sarcasm_suite._files import write_json
from sarcasm_suite._notices import log, track
from sarcasm_suite.data import values
from sarcasm_suite.data.datamodules import DialogueDataModule, PostDataModule
from sarcasm_suite.data.records import Record, Records, as_dialogue
from sarcasm_suite.data.writing import write
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.evaluation.baselines import BASELINES
from sarcasm_suite.evaluation.scoring import plain_scores, score
from sarcasm_suite.metrics import Scores
from sarcasm_suite.pipeline import load
from sarcasm_suite.runs import Run, locate_model

_DATA_OPTIONS = ("root", "val_share", "columns", "skip_invalid", "allow_missing_pictures", "features")
_TRIVIAL = {"moses": ("template",), "msti": ("no-target", "fixed-box"), "affect": ("majority", "speaker-length")}


class Tested(NamedTuple):
    scores: Scores
    predictions: Records[Any]
    folder: Path  # where metrics.json and predictions.jsonl are


def evaluate(
    source: str | os.PathLike[str],
    split: str = "test",
    data: Mapping[str, Any] | None = None,
    details: bool = False,
    **loading: Any,
) -> Tested:
    """Write ``metrics.json`` and ``predictions.jsonl`` under ``RUN/<split>/``.

    ``data`` overrides the run's own data options, and ``loading`` goes to ``ss.load``.
    """
    split, path = values.split(split), locate_model(source)
    run = Run.around(path)
    config = run.config() if run else {}
    stored = {name: value for name, value in config.get("data", {}).items() if name in _DATA_OPTIONS}
    root = (data or {}).get("root")
    options = (stored if not root else {"features": stored.get("features")}) | dict(data or {})
    loading["features"] = loading.get("features") or options.get("features")
    predictor = load(source, **loading)
    module = predictor.module
    if not run and not options.get("root") and not module.spec["sample"]:
        raise SarcasmError(f"{source} is a model without its run, so say what to test it on with --data.root DATA.")
    kind = PostDataModule if predictor.kind == "posts" else DialogueDataModule
    records = kind(**options, seed=config.get("seed", 0))
    records.expect(module.tasks)
    if root:  # other data than the run's own: where it has no splits, all of it is meant
        given = records.reader.read(root)
        records.use(given if any(each.split for each in given) else [replace(each, split=split) for each in given])
    if split not in records.splits:
        raise SarcasmError(
            f"{records.root} has no {split} split; it has {', '.join(records.splits)}. Choose one with --split, or "
            "make one with `sarcasm data split`."
        )
    gold = module.gold(records.splits[split], split)
    predictor.details = details
    if module.KIND == "msti":
        predictor.min_score = 0.0  # AP needs every box
    stream = predictor.stream(gold, records.reader.skip_invalid)
    paired = [
        pair for pair in zip(gold, track(stream, "Testing", len(gold)), strict=True) if isinstance(pair[1], Record)
    ]
    gold, predictions = [_like(record, found) for record, found in paired], Records(found for _, found in paired)
    train = [_like(record, predictions[0]) for record in records.splits.get("train", []) if split != "train" and paired]
    train = module.gold(train)
    scores = score(gold, predictions, split=split, train=train)
    scores |= {"baselines": _baselines(module.KIND, train, gold, scores), "modalities": module.modalities}
    scores |= {"sample": module.spec["sample"], "inference_precision": predictor.precision}
    if "explainer" in module.spec:
        scores["explainer"] = module.spec["explainer"]
    folder = (run.folder if run else path if path.is_dir() else path.parent) / split
    write(predictions, folder / "predictions.jsonl")
    write_json(folder / "metrics.json", scores)
    log.info(f"Wrote metrics.json and predictions.jsonl in {folder}.")
    return Tested(scores, predictions, folder)


def _like(record: Record, prediction: Record) -> Record:
    """A classifier answers a post with a dialogue of one turn."""
    return record if type(record) is type(prediction) else as_dialogue(record)


def _baselines(kind: str, train: Sequence[Record], gold: Sequence[Record], scores: Scores) -> dict[str, Scores]:
    found = {}
    for name in _TRIVIAL[kind]:
        with suppress(SarcasmError):  # the data has nothing to fit this one on
            guesses = [replace(guess, extra={}) for guess in BASELINES[name][0](train, gold)]
            if own := {key: value for key, value in plain_scores(gold, guesses).items() if key in scores}:
                found[name] = {key: value for key, value in own.items() if not key.endswith("_confusion")}
    return found
