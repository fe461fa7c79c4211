"""Set what a packed starter takes from validation records: its calibration, its rule for long texts, or its boxes'
threshold.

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
from sarcasm_suite.metrics.boxes import match

# The sets whose validation records are read, and the most that are taken of each. The everyday texts were chosen for
# looking sarcastic, so each stands for several plainly sincere ones.
VALIDATION = {
    "sarcasm": (
        "sarcasm",
        {"isarcasm": 520, "everyday": 250, "pairs": 326, "reddit": 250, "csc": 100, "multipico": 90},
    ),
    "emotion": ("affect", {"goemotions": 700, "meld": 1100}),
    "sentiment": ("affect", {"tweets": 150, "everyday": 400, "pairs": 100}),
    "humour": ("affect", {"jokes": 200, "tweets": 150, "everyday": 400}),
}
MOST_FALSE_ALARMS = 0.07  # among long, sincere reviews
LEAST_BOX_PRECISION = 0.55  # above one half, since the estimate rests on a few dozen boxes


def validation(data: Path, job: str, name: str) -> ss.Records:
    return ss.read(data / "starters" / job / name / "val.jsonl")


def _sample(records: Sequence[ss.Dialogue], most: int) -> list[ss.Dialogue]:
    return random.Random(0).sample(records, min(most, len(records)))


def calibrate(data: Path, name: str, task: str) -> None:
    """Fit the temperature and each class's bias. The probabilities then assume these records' shares of the classes."""
    job, sets = VALIDATION[task]
    records = [record for own, most in sets.items() for record in _sample(validation(data, job, own), most)]
    classifier = ss.load(name)
    classifier.english_only = classifier.spec.in_parts = False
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


def choose_box_threshold(data: Path, name: str) -> None:
    """Take the lowest threshold at which most of the boxes that are shown match a gold box."""
    finder, posts = ss.load(name), ss.read(data / "msti-pictures", "val")
    finder.english_only, finder.min_score = False, 0.0
    scores, hits = np.array(sorted(_scored_boxes(posts, finder.predict(posts)), reverse=True)).T
    precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
    if precisions.max() < LEAST_BOX_PRECISION:
        sys.exit(f"At no threshold are {LEAST_BOX_PRECISION:.0%} of the boxes right, so {name} is left as it is.")
    last = np.flatnonzero(precisions >= LEAST_BOX_PRECISION).max()
    print(f"threshold {scores[last]:.4f}: {last + 1} boxes shown, {precisions[last]:.0%} of them right")
    manifest, weights = pack.read(starters.FOLDER / name)
    manifest["options"]["box_threshold"] = float(scores[last])
    pack.write(name, manifest, weights)


def _scored_boxes(gold: Sequence[ss.Post], predictions: Sequence[ss.Post]) -> list[tuple[float, bool]]:
    return [
        (box.score, hit)
        for post, prediction in zip(gold, predictions, strict=True)
        for box, hit in zip(prediction.boxes or [], match(prediction.boxes or [], post.boxes or []), strict=True)
    ]


def main(data: Path, name: str) -> None:
    task = name.removesuffix("-en")
    if task == "targets":
        choose_box_threshold(data, name)
        return
    calibrate(data, name, task)
    if task == "sarcasm":
        fit_sentence_rule(data, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
