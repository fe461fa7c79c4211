"""Make the starters' training, validation and test sets from the public sets and our model-made data.

python starter_data/prepare.py data sarcasm    # writes data/starters/sarcasm/<set>/<split>.jsonl
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from affect_sets import affect_sets
from explanation_sets import explanation_sets
from multilingual_sets import multilingual_sets
from sarcasm_sets import sarcasm_sets
from sets import without_leaks
from target_sets import target_sets

import sarcasm_suite as ss
from sarcasm_suite.data.splits import by_split

MAKERS = {
    "sarcasm": sarcasm_sets,
    "multilingual": multilingual_sets,
    "affect": affect_sets,
    "explanations": explanation_sets,
    "targets": target_sets,
}
TEST_SAMPLES = {"tweeteval-sentiment": 4000}  # of a large test split


def main(data: Path, job: str) -> None:
    sets = MAKERS[job](data, random.Random(0))
    for name, records in without_leaks(sets).items():
        splits = by_split([replace(each, extra={}) for each in records])
        if most := TEST_SAMPLES.get(name):
            splits["test"] = random.Random(0).sample(splits["test"], most)
        for split, own in splits.items():
            ss.write(own, data / "starters" / job / name / f"{split}.jsonl")
        sizes = ", ".join(f"{len(own):,} {split}" for split, own in splits.items())
        print(f"{name}: {sizes}; {len(sets[name]) - len(records)} left out as leaks")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
