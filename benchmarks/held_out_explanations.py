"""Table 7 of the MOSES paper, with explanations from explainers that never saw the episode.

python benchmarks/held_out_explanations.py data/wits data/wits-sarcasm runs/sarcasm-none runs/table7

An explainer recites the gold explanations that it trained on, and only sarcastic rows have those. So WITS's episodes
are dealt into two halves, an explainer is trained on each, and every row is explained by that of the other half. Two
classifiers are then trained as the given run was, but with the explanations: in training alone, and always.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pytorch_lightning as pl
import torch

import sarcasm_suite as ss
from sarcasm_suite._utils.files import write_json
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.pipeline import with_hints
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.callbacks import KeepBest, StepSeeds, Stopwatch
from sarcasm_suite.training.config import Request
from sarcasm_suite.training.fitting import fit
from sarcasm_suite.training.precision import choose_precision

EXPLAINER = {
    "checkpoint_minutes": None,
    "model": {"modalities": [], "max_source_tokens": 96, "beams": 1},
    "trainer": {"max_epochs": 3, "limit_val_batches": 0},
}


def explained(wits: Path, records: list[ss.Dialogue], out: Path) -> list[ss.Dialogue]:
    """Return the records, each with a hint from an explainer that trained on other episodes."""
    dialogues = [dialogue for dialogue in ss.read(wits) if dialogue.split != "test"]
    episodes = sorted({str(record.group) for record in [*dialogues, *records]})
    hinted = {}
    for number, half in enumerate((episodes[0::2], episodes[1::2])):
        run, data = Run(out / f"explainer-{number}"), out / f"half-{number}.jsonl"
        if not run.model.is_dir():
            ss.write([dialogue for dialogue in dialogues if dialogue.group in half], data)
            fit(Request("moses", ["cpu", EXPLAINER], {"data.root": str(data)}), run.folder, overwrite=True)
        explainer = ss.load(run.folder, precision="int8")
        explainer.languages = None
        unseen = [record for record in records if record.group not in half]
        hinted |= {record.id: record for record in with_hints(explainer, unseen)}
    return [hinted[record.id] for record in records]


def train(config: JsonObject, explanations: str, records: list[ss.Dialogue], folder: Path) -> JsonObject:
    """Save the classifier of the best epoch in ``folder``, and return how the training went."""
    torch.manual_seed(config["seed"])
    model = ss.AffectClassifier(**config["model"] | {"explanations": explanations})
    data = ss.DialogueDataModule.from_records(records, batch_size=config["data"]["batch_size"], seed=config["seed"])
    best, stopwatch = KeepBest(folder, patience=None), Stopwatch()
    trainer = pl.Trainer(
        max_epochs=config["trainer"]["max_epochs"],
        gradient_clip_val=config["trainer"]["gradient_clip_val"],
        precision=choose_precision("auto", "auto")[0],
        callbacks=[StepSeeds(config["seed"]), best, stopwatch],
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(model, datamodule=data)
    return {"best_epoch": best.epoch, "validation": best.scores} | stopwatch.state_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits", type=Path)
    parser.add_argument("labelled", type=Path, help="what `sarcasm data build-affect` made of it")
    parser.add_argument("run", type=Path, help="a tested classifier that reads no explanations")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    records = explained(args.wits, list(ss.read(args.labelled)), args.out)
    gold = [record for record in records if record.split == "test"]
    for explanations in ("both", "train"):
        model, results = args.out / f"classifier-{explanations}", args.out / f"sarcasm-{explanations}"
        training = train(Run(args.run).config(), explanations, records, model)
        asked = gold if explanations == "both" else [replace(record, hint=None) for record in gold]
        predictions = ss.load(model).predict(asked)
        scores = ss.score(args.labelled, predictions, against=args.run / "test/predictions.jsonl")
        ss.write(predictions, results / "predictions.jsonl")
        write_json(results / "metrics.json", scores | {"training": training})
        print(f"{explanations}: accuracy {scores['sarcasm_accuracy']:.2f}, F1 {scores['sarcasm_f1']:.2f}", flush=True)


if __name__ == "__main__":
    main()
