"""The data of sarcasm-multi in other languages than English. A set's name ends in the code of its language."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from model_made import FOLDER, contrasts
from pools import lines, rows, split_of
from sets import Sets, changed, nameless
from variation import renamed, with_context, without_giveaways

import sarcasm_suite as ss

_VARIETIES_OF_SPANISH = ("cu", "es", "mx")
_SINCERE_FOR_EACH_SARCASTIC = 2  # in the training splits of the sets where sarcasm is rare


def multilingual_sets(data: Path, rng: random.Random) -> Sets:
    sets = {
        "irosva-es": _irosva(data / "irosva"),
        "arsarcasm-ar": _with_fewer_sincere(_arsarcasm(data / "arsarcasm"), rng),
        "tweets-hi": _with_fewer_sincere(_hinglish(data / "hinglish"), rng),
    }
    for language, replies in _multipico(data / "replies").items():
        sets[f"multipico-{language}"] = changed(replies, lambda each: with_context(each, rng, [1, 9], most_words=60))
    for path in sorted((FOLDER / "multilingual").glob("*.tsv")):
        written = [replace(each, split=split_of(each.group, val=0.08, test=0.08)) for each in contrasts(path)]
        sets[f"written-{path.stem}"] = changed(written, lambda each: renamed(each, rng, nameless=0.85))
    return sets


def _post(name: str, text: str, is_sarcastic: bool, split: str) -> ss.Dialogue:
    return ss.Dialogue(nameless([text]), id=name, split=split, labels={"sarcasm": int(is_sarcastic)})


def _irosva(folder: Path) -> list[ss.Dialogue]:
    """Comments from Cuba, and tweets from Spain and Mexico. The test split's labels are in files of their own."""
    records = []
    for variety in _VARIETIES_OF_SPANISH:
        name = f"irosva.{variety}"
        for number, row in enumerate(rows(folder / f"{name}.training.csv"), 1):  # some of their ids stand twice
            split = split_of(row["ID"], val=0.08, test=0)
            records.append(_post(f"{variety}-train-{number}", row["MESSAGE"], row["IS_IRONIC"] == "1", split))
        truth = {row["ID"]: row["IS_IRONIC"] for row in rows(folder / f"{name}.test.truth.csv")}
        for number, row in enumerate(rows(folder / f"{name} - {name}.test.csv"), 1):
            records.append(_post(f"{variety}-test-{number}", row["MESSAGE"], truth[row["ID"]] == "1", "test"))
    return records


def _arsarcasm(folder: Path) -> list[ss.Dialogue]:
    """Arabic tweets. The training file has each in quotation marks, which are taken off."""
    records = []
    for part in ("training", "testing"):
        for number, row in enumerate(rows(folder / f"{part}_data.csv"), 1):
            split = "test" if part == "testing" else split_of(str(number), val=0.06, test=0)
            records.append(_post(f"{part}-{number}", row["tweet"].strip('" '), row["sarcasm"] == "TRUE", split))
    return records


def _hinglish(folder: Path) -> list[ss.Dialogue]:
    """Tweets in Hindi and English, without the hashtags that they were collected by."""
    truth, tweets = (_by_tweet_id(folder / name) for name in ("Sarcasm_tweet_truth.txt", "Sarcasm_tweets.txt"))
    return [
        _post(tweet_id, without_giveaways(text), truth[tweet_id] == "YES", split_of(tweet_id, val=0.1, test=0))
        for tweet_id, text in tweets.items()
    ]


def _by_tweet_id(path: Path) -> dict[str, str]:
    """Read a file in which each id has a line, and its value the next."""
    return dict(re.findall(r"(?m)^(\d{6,})\s*\n(.+)", "\n".join(line.strip() for line in lines(path))))


def _multipico(folder: Path) -> dict[str, list[ss.Dialogue]]:
    """Replies with their posts, by language. The raters' majority decides, and all replies to a post share a split."""
    found: dict[str, list[ss.Dialogue]] = {}
    for key, item in json.loads((folder / "MP_dev.json").read_text(encoding="utf-8")).items():
        share, post, reply = item["soft_label"]["1.0"], item["text"]["post"], item["text"]["reply"]
        if item["lang"] != "en" and share != 0.5:
            split = split_of(post, val=0.25, test=0.15)
            record = ss.Dialogue(nameless([post, reply]), id=key, split=split, labels={"sarcasm": int(share > 0.5)})
            found.setdefault(item["lang"], []).append(record)
    return found


def _with_fewer_sincere(records: Sequence[ss.Dialogue], rng: random.Random) -> list[ss.Dialogue]:
    """Thin out the sincere training records, so that every set has about the same share of sarcasm."""
    train = [each for each in records if each.split == "train"]
    sarcastic, sincere = ([each for each in train if each.labels["sarcasm"] == label] for label in (1, 0))
    kept = rng.sample(sincere, _SINCERE_FOR_EACH_SARCASTIC * len(sarcastic))
    return [*sarcastic, *kept, *(each for each in records if each.split != "train")]
