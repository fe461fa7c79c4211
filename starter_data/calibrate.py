"""Set what a packed starter takes from validation records: its calibration, and its rule for long texts.

python starter_data/calibrate.py data sarcasm-en
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pack
import torch
from sklearn.linear_model import LogisticRegression

import sarcasm_suite as ss
from sarcasm_suite import starters
from sarcasm_suite.affect import calibration, long_texts

_LANGUAGES = ("ar", "de", "es", "fr", "hi", "it", "nl", "pt")

# The sets whose validation records are read, and the most that are taken of each. The everyday texts were chosen for
# looking sarcastic, so each stands for several plainly sincere ones.
VALIDATION = {
    "sarcasm-en": (
        "sarcasm",
        {"isarcasm": 520, "everyday": 250, "pairs": 326, "reddit": 250, "csc": 100, "multipico": 90},
    ),
    "sarcasm-multi": (
        "multilingual",
        {"irosva-es": 300, "arsarcasm-ar": 200}
        | {f"{source}-{language}": 100 for source in ("multipico", "written") for language in _LANGUAGES},
    ),
    "emotion-en": ("affect", {"goemotions": 700, "meld": 1100}),
    "sentiment-en": ("affect", {"tweets": 150, "everyday": 400, "pairs": 100}),
    "humour-en": ("affect", {"jokes": 200, "tweets": 150, "everyday": 400}),
}
MOST_FALSE_ALARMS = 0.07  # among long, sincere reviews


def validation(data: Path, job: str, name: str) -> ss.Records:
    return ss.read(data / "starters" / job / name / "val.jsonl")


def _sample(records: Sequence[ss.Dialogue], most: int) -> list[ss.Dialogue]:
    return random.Random(0).sample(records, min(most, len(records)))


def calibrate(data: Path, name: str, task: str) -> None:
    """Fit the temperature and each class's bias. The probabilities then assume these records' shares of the classes."""
    job, sets = VALIDATION[name]
    records = [record for own, most in sets.items() for record in _sample(validation(data, job, own), most)]
    classifier = ss.load(name)
    classifier.languages, classifier.spec.in_parts = None, False
    classes, network = classifier.spec.classes, classifier.running.network
    network.temperature.fill_(2.0)  # so that no probability is rounded to 0
    network.class_bias.zero_()
    chances = np.array([list(each.scores[task].values()) for each in classifier.predict(records)])
    labels = np.array([classes.index(record.labels[task]) for record in records])
    logits = 2.0 * np.log(chances.clip(1e-4))
    temperature, bias = calibration.calibrate(logits, labels, np.zeros(len(classes)))
    shares = ", ".join(f"{name} {np.mean(labels == row):.2f}" for row, name in enumerate(classes))
    print(f"{len(records)} records ({shares}): temperature {temperature:.2f}, biases {bias.round(2)}")
    manifest, weights = pack.read(starters.FOLDER / name)
    weights |= {"temperature": torch.tensor(temperature).float(), "class_bias": torch.tensor(bias).float()}
    pack.write(name, manifest, weights)


def fit_sentence_rule(data: Path, name: str) -> None:
    """Learn from ironic reviews, and from sincere ones with one sarcastic sentence put in, against plain reviews."""
    records = [*validation(data, "sarcasm", "reviews"), *validation(data, "sarcasm", "planted")]
    features = np.array([long_texts.evidence(each) for each in ss.load(name).judge_parts(records, with_sentences=True)])
    labels = np.array([record.labels["sarcasm"] for record in records])
    found = LogisticRegression().fit(features, labels)
    sums = features @ found.coef_[0]
    bias = min(found.intercept_[0], -np.quantile(sums[labels == 0], 1 - MOST_FALSE_ALARMS))
    flagged = sums + bias > 0
    print(f"weights {found.coef_[0].round(2)}, bias {bias:.2f}")
    print(f"found {flagged[labels == 1].mean():.0%}, false alarms {flagged[labels == 0].mean():.0%}")
    manifest, weights = pack.read(starters.FOLDER / name)
    manifest["spec"]["sentence_rule"] = {"weights": found.coef_[0].round(4).tolist(), "bias": round(float(bias), 4)}
    pack.write(name, manifest, weights)


def main(data: Path, name: str) -> None:
    task = name.partition("-")[0]
    calibrate(data, name, task)
    if task == "sarcasm":
        fit_sentence_rule(data, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
