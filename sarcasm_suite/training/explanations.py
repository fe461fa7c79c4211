"""A classifier's training data with generated explanations, and the check that they aren't recited."""

from dataclasses import replace
from statistics import mean
from typing import Unpack, cast

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.affect.module import AffectClassifier
from sarcasm_suite.core import Predictor, TaskModule
from sarcasm_suite.data import mixtures
from sarcasm_suite.data.datamodules import PostDataModule, RecordDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.explainers.llm import LLMExplainer
from sarcasm_suite.io import Reader
from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.pipeline.hints import with_hints
from sarcasm_suite.pipeline.loading import Loading, load
from sarcasm_suite.records import Dialogue, text_key, with_explanation
from sarcasm_suite.records.values import yes_or_no
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import describe_model, fingerprint, is_llm, reference


def add_explanations(
    model: AffectClassifier, data: RecordDataModule, source: str | None, **options: Unpack[Loading]
) -> JsonObject:
    """Give the data a hint wherever the model reads one, and return what the run should record of the explainer."""
    if source is None or model.options.explanations == "none":
        return {}
    stored = None if is_llm(source) else describe_model(source, role="explainer")
    if stored and stored.role == "target finder":
        posts = PostDataModule(data.root, val_share=data.val_share, seed=data.seed)
        posts.reader = replace(data.reader, kind="posts")
        splits = posts.splits
    else:
        splits = data.splits
    model.class_counts(data)  # fails now, not after minutes of explaining
    explainer = load(source, **options)
    explainer.languages = None  # every record needs its hint
    for split, records in splits.items():
        labelled = model.gold(records) if split in ("train", "val") and model.reads_hints(split == "train") else []
        if split in ("train", "val") and model.takes_optional_hints:
            labelled = [each for each in model.gold(records) if yes_or_no((each.labels or {}).get("sarcasm", "")) == 1]
        hinted = {each.id: each for each in with_hints(explainer, labelled, data.reader.skip_invalid)}
        merged = (hinted.get(record.id, record) for record in data.splits[split])
        data.splits[split] = [each for each in merged if isinstance(each, Dialogue)]
    if stored is None:
        return {"path": source, "kind": "llm", "fingerprint": cast(LLMExplainer, explainer).fingerprint}
    described = {"path": reference(source), "kind": stored.family, "role": stored.role}
    return described | {"fingerprint": fingerprint(stored.path)} | _recitation(explainer, data)


def _recitation(explainer: Predictor[TaskModule], data: RecordDataModule) -> JsonObject:
    """How many rows the explainer trained on, and its ROUGE-L on the rows whose gold explanation it has."""
    seen = set(explainer.spec.trained_on)
    overlap = {split: sum(text_key(each) in seen for each in data.splits[split]) for split in ("train", "val")}
    gold = _gold_explanations(explainer) | {
        text_key(each): each.explanation for split in overlap for each in data.splits[split] if each.explanation
    }
    scores = {}
    for split in overlap if explainer.kind == "dialogues" else ():
        rows = [each for each in data.splits[split] if text_key(each) in gold]
        if any(each.hint is None for each in rows):  # in the `train` setup, validation has no explanations of its own
            rows = [each for each in with_hints(explainer, rows, True) if isinstance(each, Dialogue)]
        if rows:
            scores[split] = 100 * mean(rouge(each.hint or "", gold[text_key(each)])[2] for each in rows)
    if any(overlap.values()):
        compared = " and ".join(f"{score:.1f} on {split} rows" for split, score in scores.items())
        log.warning(
            f"The explainer was trained on {overlap['train']:,} of the train rows and {overlap['val']:,} of the val "
            "rows, so it may recite their gold explanations, which the classifier won't get on new data."
            + (f" Its ROUGE-L is {compared}." if scores else "")
        )
    return {"rows_it_trained_on": overlap, "rougeL": scores}


def _gold_explanations(explainer: Predictor[TaskModule]) -> dict[str, str]:
    """From the explainer's own data, if that is still where its run says."""
    run = Run.around(explainer.source) if explainer.source else None
    settings = run.config().get("data", {}) if run and explainer.kind == "dialogues" else {}
    if not settings.get("root"):
        return {}
    reader = Reader("dialogues", settings.get("columns") or {}, True, open_files=False)
    try:
        records = [record for part in mixtures.parts(settings["root"]) for record in reader.read(part.path)]
    except SarcasmError:
        return {}
    chosen = (with_explanation(record, explainer.running.hparams.get("explanation", "original")) for record in records)
    return {text_key(record): record.explanation for record in chosen if record.explanation}
