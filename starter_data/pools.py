"""Real texts by id. The files in labelled/ hold such ids, and never the texts.

A pool maps an id to the turns of a text, of which the last is the one that was labelled. Only training splits are here.
"""

import csv
import html
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sentencex import get_sentence_boundaries
from variation import untokenised

Pool = dict[str, list[str]]


class Review(NamedTuple):
    """A review of Filatova's corpus. All reviews of one product are in one split."""

    id: str
    text: str
    stars: int
    is_ironic: bool
    split: str


def split_of(key: str, val: float, test: float) -> str:
    """A split that depends on the key alone, so that it stays when records are added."""
    place = zlib.crc32(key.encode()) / 2**32
    if place < test:
        return "test"
    return "val" if place < test + val else "train"


def rows(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def reviews(data: Path) -> list[Review]:
    """The copy puts full stops around each review, which are taken off."""
    return [
        Review(
            str(number),
            " ".join(html.unescape(row["review"]).removeprefix(". ").removesuffix(" .").split()),
            int(float(row["stars"])),
            row["irony"] == "ironic",
            split_of(row["product"], val=0.2, test=0.25),
        )
        for number, row in enumerate(rows(data / "amazon" / "reviews.csv", "|"), 1)
    ]


def opening(text: str, most_words: int) -> str:
    """As many of a text's first sentences as have this many words together, and at least one."""
    ends = [sentence["end_index"] for sentence in get_sentence_boundaries("en", text)]
    return text[: max((end for end in ends if len(text[:end].split()) <= most_words), default=ends[0])].strip()


def review_sentences(data: Path) -> Pool:
    """An id is the review's row and the sentence's first character."""
    return {
        f"{review.id}-{sentence['start_index']}": [sentence["text"].strip()]
        for review in reviews(data)
        if review.split == "train"
        for sentence in get_sentence_boundaries("en", review.text)
    }


def complaints(data: Path) -> Pool:
    """Tweets to brands, by the tweet's id."""
    with (data / "support" / "complaints-data.csv").open(encoding="utf-8", newline="") as file:
        return {row[0]: [" ".join(html.unescape(row[1]).split())] for row in csv.reader(file)}


def goemotions(data: Path) -> Pool:
    """Reddit comments, by the comment's id."""
    fields = (line.split("\t") for line in lines(data / "goemotions" / "train.tsv"))
    return {comment_id: [text] for text, _, comment_id in fields}


def _threads(data: Path, site: str) -> Pool:
    """Every turn of FigLang's threads with the one before it. An id is the line and the turn, both from 1."""
    pool = {}
    for number, line in enumerate(lines(data / "figlang" / f"sarcasm_detection_shared_task_{site}_training.jsonl"), 1):
        thread = json.loads(line)
        turns = [*thread["context"], thread["response"]]
        turns = [untokenised(turn) if site == "twitter" else turn for turn in turns]
        for end in range(1, len(turns) + 1):
            pool[f"{number}-{end}"] = turns[max(end - 2, 0) : end]
    return pool


def sarc(data: Path) -> Pool:
    """Reddit replies with their parents, by row."""
    found = rows(data / "sarc" / "reddit_sarcasm_context_sample.csv")
    return {str(number): [row["context"], row["comment"]] for number, row in enumerate(found, 1)}


def isarcasm(data: Path) -> Pool:
    """Tweets, by the number in the file's first column."""
    return {row[""]: [" ".join(row["tweet"].split())] for row in rows(data / "isarcasm" / "train.En.csv")}


def rephrased_tweets(data: Path) -> Pool:
    """Sarcastic tweets, by the tweet's id, without the hashtag that they were collected by."""
    found = map(json.loads, lines(data / "rephrasings" / "sarcasm_twitter_rte_separate.jsonlines"))
    return {row["snum"].split("-")[0]: [re.sub(r"(?i)\s*#sarcas\w+", "", row["sarcasm_message"])] for row in found}


POOLS: dict[str, Callable[[Path], Pool]] = {
    "amazon": review_sentences,
    "complaints": complaints,
    "goemotions": goemotions,
    "isarcasm": isarcasm,
    "reddit": lambda data: _threads(data, "reddit"),
    "rephrasings": rephrased_tweets,
    "sarc": sarc,
    "twitter": lambda data: _threads(data, "twitter"),
}
