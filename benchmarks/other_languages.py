"""The validation scores by which the starters' other languages are chosen.

python benchmarks/other_languages.py judging data                # sarcasm-multi beside TF-IDF, on what people labelled
python benchmarks/other_languages.py sheet data sheet.jsonl      # explain-large's sentences, to be judged
python benchmarks/other_languages.py judged data judged.jsonl    # that sheet, once each row has "kept": true or false

It reads what `starter_data/prepare.py data multilingual` wrote. A sentence keeps the meaning only if it is in English.
"""

import json
import random
import sys
from pathlib import Path

from sklearn.metrics import roc_auc_score

import sarcasm_suite as ss
from sarcasm_suite.core import Predictor
from sarcasm_suite.evaluation.baselines import tfidf
from sarcasm_suite.pipeline import with_hints
from sarcasm_suite.starters import MULTILINGUAL

RESULTS = Path(__file__).parent / "results" / "sarcasm-multi"
LANGUAGES = ("ar", "de", "es", "fr", "hi", "it", "nl", "pt")
JUDGED = 20  # in each language, of the model-written texts and again of MultiPICo's


def folders(data: Path, language: str) -> list[Path]:
    return sorted((data / "starters" / "multilingual").glob(f"*-{language}"))


def unrestricted(name: str) -> Predictor:
    model = ss.load(name)
    model.languages = None
    return model


def auc(gold: list[ss.Dialogue], predictions: list[ss.Dialogue]) -> float:
    labels = [each.labels["sarcasm"] for each in gold]
    return 100 * roc_auc_score(labels, [each.sarcasm_probability for each in predictions])


def judging(data: Path) -> None:
    """TF-IDF is fitted for each language, to all of its training splits."""
    classifier = unrestricted("sarcasm-multi")
    for language in LANGUAGES:
        train = [record for folder in folders(data, language) for record in ss.read(folder / "train.jsonl")]
        for folder in (each for each in folders(data, language) if not each.name.startswith("written")):
            val = list(ss.read(folder / "val.jsonl"))
            ours, theirs = auc(val, classifier.predict(val)), auc(val, tfidf(train, val))
            print(f"{folder.name:14}{len(val):5} records: AUC {ours:.1f}, TF-IDF {theirs:.1f}", flush=True)


def write_sheet(data: Path, path: Path) -> None:
    """Take sarcastic texts that sarcasm-multi flags, since a user sees the explanations of no others."""
    classifier, chosen = ss.load(MULTILINGUAL), []
    for name in (f"{source}-{language}" for language in LANGUAGES for source in ("written", "multipico")):
        val = ss.read(data / "starters" / "multilingual" / name / "val.jsonl")
        sarcastic = [each for each in val if each.labels["sarcasm"]]
        flagged = [each for each, own in zip(sarcastic, classifier.predict(sarcastic), strict=True) if own.sarcastic]
        chosen += [(name, each) for each in random.Random(0).sample(flagged, min(JUDGED, len(flagged)))]
    names, records = zip(*chosen, strict=True)
    with path.open("w", encoding="utf-8") as file:
        for name, each in zip(names, with_hints(unrestricted("explain-large"), records), strict=True):
            row = {"set": name, "id": each.id, "text": each.transcript, "explanation": each.hint}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def sum_up(data: Path, path: Path) -> None:
    """Print the counts, and keep the judgements without the texts."""
    rows = list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    for name in dict.fromkeys(row["set"] for row in rows):
        verdicts = [row["kept"] for row in rows if row["set"] == name]
        print(f"{name:14}{sum(verdicts)} of {len(verdicts)}")
    with (RESULTS / "explanations.jsonl").open("w", encoding="utf-8") as file:
        for row in rows:
            kept = {key: row[key] for key in ("set", "id", "explanation", "kept")}
            file.write(json.dumps(kept | {"judged_by": "model"}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    {"judging": judging, "sheet": write_sheet, "judged": sum_up}[sys.argv[1]](*map(Path, sys.argv[2:]))
