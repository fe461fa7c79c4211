"""The data of targets-en."""

import random
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from model_made import written
from sets import Sets, last
from variation import text_key

import sarcasm_suite as ss


def target_sets(data: Path, rng: random.Random) -> Sets:
    def post(record: Any, target: str | None, flags: int = 0) -> ss.Post:
        found = target and re.search(rf"(?<!\w){re.escape(target)}", last(record), flags)
        spans = [ss.Span(*found.span(), found[0])] if found else []
        return ss.Post(last(record), id=record.id, split="train", targets=spans)

    pictured = {(each.split, each.id): each for each in ss.read(data / "msti-pictures")}
    tweets = [
        pictured.get((each.split, each.id)) or replace(each, boxes=None, image=None) for each in ss.read(data / "msti")
    ]
    known = {text_key(each.text) for each in tweets}  # MORE+ holds over a third of MSTI's test tweets
    more = (each for each in ss.read(data / "more-plus", "train") if text_key(each.text) not in known)
    marked = (post(each, each.extra["target_of_sarcasm"].strip(), re.IGNORECASE) for each in more)
    return {
        "msti": tweets,
        "written": [post(each, each.target) for each in written(rng, 1, without_context=0) if each.explanation],
        "more-plus": [each for each in marked if each.targets],
    }
