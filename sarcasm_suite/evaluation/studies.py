"""A study: a list of configs over seeds, each trained and tested once, and gathered in one table."""

import gc
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from sarcasm_suite._utils.files import slug, write_json
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import model_class
from sarcasm_suite.errors import MissingModality, SarcasmError, some, unknown
from sarcasm_suite.evaluation.baselines import find_baseline
from sarcasm_suite.evaluation.scoring import score
from sarcasm_suite.evaluation.study_folds import Folds, Unavailable, filled, gather, mean_scores
from sarcasm_suite.evaluation.study_plans import read_plan
from sarcasm_suite.evaluation.testing import evaluate
from sarcasm_suite.io import write
from sarcasm_suite.metrics import Scores
from sarcasm_suite.records import with_label
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.config import Request, flatten, resolve
from sarcasm_suite.training.fitting import fit


@dataclass
class Row:
    """``scores`` has one entry for each seed that finished, and ``status`` says why others didn't."""

    name: str
    published: Mapping[str, float]
    scores: list[Scores] = field(default_factory=list)
    status: str = ""
    baseline: str | None = None  # in place of a model


@dataclass
class Study:
    title: str
    columns: list[str]
    rows: list[Row]


def run_study(
    name: str,
    out: Path,
    request: Request,
    seeds: Sequence[int] | None = None,
    inputs: Mapping[str, str] | None = None,
) -> Study:
    """Run what hasn't finished. One failed run doesn't stop the others.

    ``request.configs`` replace the study's ``base``, under each row's own config. ``request.flags`` override all.
    ``inputs`` fill the study's ``$name`` values; a row that needs one which isn't given is marked as not run.
    """
    plan, inputs = read_plan(name), inputs or {}
    for given in inputs:
        if given not in plan.get("inputs", {}):
            raise unknown("input of this study", given, plan.get("inputs", {}))
    study = Study(plan.get("title", Path(name).stem), plan["scores"], [])
    folds = Folds(plan.get("protocols", {}), inputs, request, out)
    work = []
    for entry in plan["rows"]:
        row = Row(str(entry["name"]), entry.get("published", {}), baseline=entry.get("baseline"))
        study.rows.append(row)
        own = {key: value for key, value in entry["config"].items() if key not in request.flags}
        try:
            layers = [*(request.configs or plan.get("base", [])), filled(own, inputs)]
            roots = folds.folders(entry["protocol"], own) if "protocol" in entry else []
        except Unavailable as error:
            row.status = f"not run: {error}"
            continue
        for seed in seeds or ([request.flags["seed"]] if "seed" in request.flags else plan.get("seeds", [0])):
            job = replace(request, model=plan["kind"], configs=layers, flags={**request.flags, "seed": seed})
            folder = out / slug(row.name) / f"seed-{seed}"
            each_fold = [(replace(job, flags={**job.flags, "data.root": str(r)}), Run(folder / r.name)) for r in roots]
            work.append((row, folder, each_fold or [(job, Run(folder))]))
            if row.baseline:  # which has no seed
                break
    for job, run in (each for *_, runs in work for each in runs):  # a misspelt option fails now, not hours in
        _check(job, run)
    split = plan.get("split", "test")
    for row, folder, runs in work:
        found = list(takewhile(bool, (_attempt(row, job, run, split) for job, run in runs)))
        if len(found) == len(runs):
            row.scores.append(mean_scores(found))
            if runs[0][1].folder != folder:
                gather([run.folder / split / "predictions.jsonl" for _, run in runs], folder / "predictions.jsonl")
    return study


def _check(job: Request, run: Run) -> None:
    config = resolve(job)[0]
    if config["trainer"]["devices"] not in (1, "1") or config["trainer"]["num_nodes"] > 1:
        raise SarcasmError("A study trains on one device at a time. Leave out --trainer.devices.")
    if run.finished():
        before, now = dict(flatten(run.config())), dict(flatten(config))
        if changed := [f"--{key}" for key in before if before[key] != now.get(key)]:
            raise SarcasmError(f"{run.folder} was trained with another {some(changed)}. Choose another --out.")


def _attempt(row: Row, job: Request, run: Run, split: str) -> Scores:
    """The run's scores. If there are none, the row's status says why."""
    results = run.folder / split / "metrics.json"
    if row.status.startswith("not run"):
        return {}
    gc.collect()
    try:
        if row.baseline:
            return _baseline(row.baseline, job, results, split)
        if trained_here := not run.finished():
            log.info(f"{row.name}, seed {job.flags['seed']}:")
            fit(job, run.folder, resume=run.exists())
            run.checkpoint.unlink(missing_ok=True)  # three times the model's size, and of no more use
        if not results.is_file():
            trusted = job.access.trust_code or trained_here  # then its classes are imported already
            evaluate(run.folder, split, trust_code=trusted, allow_gtts=job.access.allow_gtts, llm=job.access.llm)
        scores, task = json.loads(results.read_text(encoding="utf-8")), run.record()["task"]
        return scores | {name.removeprefix(f"{task}_"): value for name, value in scores.items()}
    except MissingModality as error:
        row.status = f"not run: {str(error).removeprefix('This recipe ').split('. ')[0]}"
    except Exception as error:  # whatever went wrong, the other runs are still worth having
        row.status = f"failed (seed {job.flags['seed']}): {' '.join(str(error).split())[:120]}"
        log.error(f"{row.name} failed: {error}")
    return {}


def _baseline(name: str, job: Request, results: Path, split: str) -> Scores:
    """Fitted and scored on the records that the row's model would get."""
    config, model = resolve(job)[0], model_class(job.model)
    tasks = (config["model"]["task"],) if "task" in config["model"] else ()
    data = model.DATA(**config["data"], seed=config["seed"])
    data.expect(tasks)
    train, gold = data.split("train"), data.split(split)
    for task in tasks:
        train, gold = ([with_label(each, task) for each in own] for own in (train, gold))
    guesses = find_baseline(name)[0](train, gold)
    scores = score(gold, guesses, train=train) | {"sample": data.is_sample}
    write(guesses, results.with_name("predictions.jsonl"))
    write_json(results, scores)
    return scores | {key.removeprefix(f"{task}_"): value for task in tasks for key, value in scores.items()}
