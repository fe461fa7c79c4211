"""How often a word's other spelling is among its 5 nearest, in a pool with WITS's 200 commonest words.

python benchmarks/pronunciation.py data/wits [--pairs PAIRS.tsv] [--voice hi] [--descriptor egemaps]

The pairs in spelling-pairs-dev.tsv are model-written, and the defaults were chosen on them.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import sarcasm_suite as ss
from sarcasm_suite.features.pronunciation import Pronouncer, find_words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits")
    parser.add_argument("--pairs", type=Path, default=Path(__file__).with_name("spelling-pairs-dev.tsv"))
    parser.add_argument("--voice")
    parser.add_argument("--descriptor", default="mfcc")
    args = parser.parse_args()

    pairs = [line.split() for line in args.pairs.read_text(encoding="utf-8").splitlines()]
    counts = Counter(word for each in ss.read(args.wits) for turn in each.turns for *_, word in find_words(turn.text))
    pool = sorted({word for word, _ in counts.most_common(200)}.union(*pairs))
    pronouncer = Pronouncer(ss.FeatureSettings(voice=args.voice, descriptor=args.descriptor))
    pronouncer.prepare(pool)

    vectors = np.array([pronouncer(word) for word in pool])
    vectors = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-9)  # as the model sees them
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argsort(3 * np.eye(len(pool)) - vectors @ vectors.T)[:, :5]
    hits = [pool.index(other) in nearest[pool.index(word)] for pair in pairs for word, other in (pair, pair[::-1])]
    print(f"{100 * np.mean(hits):.1f} % of {len(pairs)} pairs, taken in both directions, among {len(pool)} words")


if __name__ == "__main__":
    main()
