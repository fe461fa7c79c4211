"""A trained model's predictions with one of its inputs and without, for `sarcasm score --against`.

python benchmarks/withhold.py runs/moses data/wits with.jsonl without.jsonl
python benchmarks/withhold.py targets-en data/msti-pictures with.jsonl without.jsonl

MOSES writes its best beams, and loses its pronunciation fusion. MSTI gives boxes, and a full stop replaces the post.
"""

import argparse
from dataclasses import replace

import sarcasm_suite as ss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "data", "kept", "withheld"):
        parser.add_argument(name)
    args = parser.parse_args()
    predictor, records = ss.load(args.run, precision="32"), ss.read(args.data, "test")
    if predictor.kind == "posts":
        predictor.min_score = 0
        blank = [replace(post, text=".", targets=None) for post in records]
        for posts, file in ((records, args.kept), (blank, args.withheld)):
            ss.write([replace(post, targets=None) for post in predictor.predict(posts)], file)
        return
    predictor.module.hparams.consensus = 0
    ss.write(predictor.predict(records), args.kept)
    predictor.module.network.pronunciation = None
    ss.write(predictor.predict(records), args.withheld)


if __name__ == "__main__":
    main()
