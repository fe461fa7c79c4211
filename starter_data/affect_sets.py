"""The data of sentiment-en, emotion-en and humour-en, which learn together."""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pools
from model_made import labelled, named_pair, pairs
from sets import Sets, changed, nameless
from variation import renamed, with_context

import sarcasm_suite as ss

TASKS = ("emotion", "humour", "sentiment")

# GoEmotions' classes in Ekman's six, as its authors group them.
EKMAN = {
    "anger": "anger annoyance disapproval",
    "disgust": "disgust",
    "fear": "fear nervousness",
    "joy": "admiration amusement approval caring desire excitement gratitude joy love optimism pride relief",
    "neutral": "neutral",
    "sadness": "disappointment embarrassment grief remorse sadness",
    "surprise": "confusion curiosity realization surprise",
}
_MOST_OF_AN_EMOTION = 2500  # training comments
_PASSAGE_WORDS = 70


def affect_sets(data: Path, rng: random.Random) -> Sets:
    real = [renamed(each, rng, nameless=0.8) for each in labelled(data)]
    plain = [named_pair(each, rng) for each in pairs()]
    from_twitter = [each for each in real if each.id.startswith(("twitter", "isarcasm"))]
    others = [each for each in real if not each.id.startswith(("twitter", "isarcasm"))]
    meld = changed(ss.read(data / "meld"), lambda each: renamed(with_context(each, rng, [4, 6]), rng, 0.2))
    sets = {
        "goemotions": _goemotions(data, rng),
        "meld": [replace(each, labels={"emotion": each.labels["emotion"]}) for each in meld],
        "jokes": _jokes(data),
        "tweets": _as_worded(from_twitter),
        "everyday": _as_worded(others),
        "pairs": _as_worded(plain),
        "real-explained": _as_meant(real),
        "pairs-explained": _as_meant(plain),
        "reviews": _sincere_reviews(data),
        "tweeteval-sentiment": _tweeteval(data),
    }
    return {name: list(map(_with_joint_label, records)) for name, records in sets.items()}


def _with_joint_label(record: ss.Dialogue) -> ss.Dialogue:
    """All of a record's labels as one list, which is what joint.py learns."""
    joint = [f"{task}={record.labels[task]}" for task in TASKS if task in record.labels]
    return replace(record, labels=record.labels | {"joint": joint})


def _as_worded(records: Iterable[ss.Dialogue]) -> list[ss.Dialogue]:
    """Without an explanation, a sarcastic turn has the sentiment of its words, and no known emotion."""
    found = []
    for record in records:
        labels = {task: label for task, label in record.labels.items() if task != "sarcasm"}
        if record.id.startswith("goemotions") or record.explanation:
            del labels["emotion"]  # for GoEmotions, people's labels count
        if record.explanation:
            labels["sentiment"] = record.extra["surface"]
        found.append(replace(record, labels=labels, explanation=None, target=None))
    return found


def _as_meant(records: Iterable[ss.Dialogue]) -> list[ss.Dialogue]:
    """The sarcastic turns, which are read with their explanations."""
    return [
        replace(each, labels={task: each.labels[task] for task in ("sentiment", "emotion")}, target=None)
        for each in records
        if each.explanation
    ]


def _goemotions(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    """The comments whose labels fall in one of Ekman's classes. Common classes are thinned in training."""
    names = pools.lines(data / "goemotions" / "labels.txt")
    ekman_of = {name: ekman for ekman, members in EKMAN.items() for name in members.split()}
    records, sizes = [], dict.fromkeys(EKMAN, 0)
    for file, split in (("train", "train"), ("dev", "val"), ("test", "test")):
        lines = pools.lines(data / "goemotions" / f"{file}.tsv")
        for text, numbers, comment_id in (line.split("\t") for line in rng.sample(lines, len(lines))):
            emotion, *others = {ekman_of[names[int(number)]] for number in numbers.split(",")}
            if others or (split == "train" and sizes[emotion] == _MOST_OF_AN_EMOTION):
                continue
            sizes[emotion] += split == "train"
            records.append(ss.Dialogue(nameless([text]), id=comment_id, split=split, labels={"emotion": emotion}))
    return records


def _jokes(data: Path) -> list[ss.Dialogue]:
    return [
        ss.Dialogue(
            nameless([row["text"]]),
            id=row["id"],
            split=pools.split_of(row["id"], val=0.04, test=0.1),
            labels={"humour": int(row["is_humor"])},
        )
        for row in pools.rows(data / "jokes" / "hahackathon_train.csv")
    ]


def _sincere_reviews(data: Path) -> list[ss.Dialogue]:
    """The openings of reviews without irony. They count as no jokes, and their stars give their sentiment."""
    sentiments = {1: {"sentiment": "negative"}, 2: {"sentiment": "negative"}, 5: {"sentiment": "positive"}}
    return [
        ss.Dialogue(
            nameless([pools.opening(review.text, _PASSAGE_WORDS)]),
            id=review.id,
            split=review.split,
            labels={"humour": 0} | sentiments.get(review.stars, {}),
        )
        for review in pools.reviews(data)
        if not review.is_ironic
    ]


def _tweeteval(data: Path) -> list[ss.Dialogue]:
    """The validation and test splits. Neither is trained on."""
    folder, classes = data / "tweeteval-sentiment", ("negative", "neutral", "positive")
    records = []
    for split in ("val", "test"):
        texts, labels = pools.lines(folder / f"{split}_text.txt"), pools.lines(folder / f"{split}_labels.txt")
        for number, (text, label) in enumerate(zip(texts, labels, strict=True), 1):
            sentiment = {"sentiment": classes[int(label)]}
            records.append(ss.Dialogue(nameless([text.strip()]), id=f"{split}-{number}", split=split, labels=sentiment))
    return records
