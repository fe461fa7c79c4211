"""A trained MOSES's best beams with its pronunciation fusion and without, for `sarcasm score --against`.

python benchmarks/withhold.py runs/moses data/wits with.jsonl without.jsonl [--precision int8]
"""

import argparse

import sarcasm_suite as ss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "data", "kept", "withheld"):
        parser.add_argument(name)
    parser.add_argument("--precision", default="32")
    args = parser.parse_args()
    explainer, dialogues = ss.load(args.run, precision=args.precision), ss.read(args.data, "test")
    explainer.module.hparams.consensus = 0
    ss.write(explainer.predict(dialogues), args.kept)
    explainer.module.network.pronunciation = None
    ss.write(explainer.predict(dialogues), args.withheld)


if __name__ == "__main__":
    main()
