"""Score a trained run on a split, beside the simple baselines."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sarcasm_suite._utils.files import AnyPath, slug, write_json
from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.core import TaskModule
from sarcasm_suite.data import mixtures
from sarcasm_suite.data.datamodules import DialogueDataModule, PostDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.evaluation.baselines import BASELINES
from sarcasm_suite.evaluation.scoring import plain_scores, score
from sarcasm_suite.io import write
from sarcasm_suite.metrics import Scores
from sarcasm_suite.msti import Identifier
from sarcasm_suite.pipeline import load
from sarcasm_suite.records import Record, Records, as_dialogue, values
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import describe_model, is_name, locate_model

_DATA_OPTIONS = ("root", "val_share", "columns", "skip_invalid", "allow_missing_pictures", "features", "encoding")


class Tested(NamedTuple):
    scores: Scores
    predictions: Records[Record]
    run: Path | None


def evaluate(
    source: AnyPath,
    split: str = "test",
    data: Mapping[str, Any] | None = None,
    details: bool = False,
    out: str | Path | None = None,
    **loading: Any,
) -> Tested:
    """Write ``metrics.json`` and ``predictions.jsonl``, by default under ``RUN/<split>/``.

    ``data`` overrides the run's own data options, and ``loading`` goes to ``ss.load``.
    """
    split, run = values.split(split), Run.around(locate_model(source))
    config = run.config() if run else {}
    stored = {name: value for name, value in config.get("data", {}).items() if name in _DATA_OPTIONS}
    root = (data or {}).get("root")
    options = (stored if not root else {"features": stored.get("features")}) | dict(data or {})
    loading["features"] = loading.get("features") or options.get("features")
    if not run and not root and not describe_model(source).spec["sample"]:
        raise SarcasmError(f"{source} is a model without its run, so say what to test it on with --data.root DATA.")
    loading["engine"] = loading.get("engine") or ("auto" if loading.get("precision") == "int8" else "torch")
    predictor = load(source, **loading)
    module = predictor.running
    kind = PostDataModule if predictor.kind == "posts" else DialogueDataModule
    records = kind(**options, seed=config.get("seed", 0))
    records.expect(module.tasks)
    if root:  # other data than the run's own: where a set has no splits, all of it is meant
        records.use(records.read(unsplit=split))
    if split not in records.splits:
        raise SarcasmError(
            f"{records.root} has no {split} split; it has {', '.join(records.splits)}. Choose one with --split, or "
            "make one with `sarcasm data split`."
        )
    gold = module.gold(records.splits[split], split)
    predictor.details = details
    predictor.languages = None  # every record is scored
    if isinstance(predictor, Identifier):
        predictor.min_score = 0.0  # AP needs every box
    stream = predictor.stream(gold, records.reader.skip_invalid)
    paired = [pair for pair in zip(gold, track(stream, "Testing", len(gold)), strict=True) if pair[1].error is None]
    gold, predictions = [_like(record, found) for record, found in paired], Records(found for _, found in paired)
    train = [_like(record, predictions[0]) for record in records.splits.get("train", []) if split != "train" and paired]
    scores = _scores(module, module.gold(train), gold, predictions, by_set=bool(records.sets))
    scores |= {"modalities": module.modalities, "sample": module.spec.sample}
    scores |= {"inference_precision": predictor.precision if predictor.engine == "torch" else "int8"}
    scores |= {"engine": predictor.engine}
    if explainer := getattr(module.spec, "explainer", None):
        scores["explainer"] = explainer
    other = root if root and mixtures.absolute(root) != stored.get("root") else None
    folder = Path(out) if out else _folder(source, run, split, other)
    sources = [Path(part.path).resolve() for part in mixtures.parts(records.root)] if records.root else []
    if {(folder / "predictions.jsonl").resolve(), folder.resolve()}.intersection(sources):
        raise SarcasmError(f"The results would be written over or into the data, in {folder}. Choose another --out.")
    write(predictions, folder / "predictions.jsonl")
    write_json(folder / "metrics.json", scores)
    log.info(f"Wrote metrics.json and predictions.jsonl in {folder}.")
    return Tested(scores, predictions, run.folder if run else None)


def _folder(source: AnyPath, run: Run | None, split: str, other: mixtures.Roots | None) -> Path:
    """Scores on other data never replace a run's own, and none go into the package or the hub's cache."""
    named = "-".join([split, *(slug(part.name) for part in mixtures.parts(other))])[:100] if other else split
    if is_name(source):
        return Path("runs/tests") / slug(str(source)) / named
    path = locate_model(source)
    named += f"-{slug(path.stem)}" * path.is_file()  # a checkpoint isn't the run's best model
    return run.folder / named if run else (path if path.is_dir() else path.parent) / split


def _like(record: Record, prediction: Record) -> Record:
    """A classifier answers a post with a dialogue of one turn."""
    return record if type(record) is type(prediction) else as_dialogue(record)


def _scores(
    module: TaskModule[Any, Any],
    train: Sequence[Record],
    gold: Sequence[Record],
    predictions: Sequence[Record],
    by_set: bool,
) -> Scores:
    """The scores of all the records and, under ``sets``, of each set. The baselines are fitted on all the sets."""
    if module.tasks:  # or the baselines would learn every other label too
        train = [replace(each, labels={task: (each.labels or {})[task] for task in module.tasks}) for each in train]
    guesses = {}
    for name in module.BASELINES:
        with suppress(SarcasmError):  # the data has nothing to fit this one on
            guesses[name] = [replace(guess, extra={}) for guess in BASELINES[name][0](train, gold)]

    def of(rows: Sequence[int]) -> Scores:
        own = [gold[row] for row in rows]
        scores: Scores = score(own, [predictions[row] for row in rows], train=train) | {"baselines": {}}
        for name, guessed in guesses.items():
            with suppress(SarcasmError):  # it predicts nothing that these records have
                theirs = plain_scores(own, [guessed[row] for row in rows])
                if shared := {k: v for k, v in theirs.items() if k in scores and not k.endswith("_confusion")}:
                    scores["baselines"][name] = shared
        return scores

    sets: dict[str, list[int]] = {}
    for row, record in enumerate(gold if by_set else ()):
        sets.setdefault(mixtures.set_of(record), []).append(row)
    return of(range(len(gold))) | ({"sets": {name: of(rows) for name, rows in sets.items()}} if sets else {})
