"""WITS's test dialogues with other common spellings. The gold explanations stay as they are.

python benchmarks/respell.py data/wits data/wits-respelt.jsonl [--pairs PAIRS.tsv ...]
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import sarcasm_suite as ss

WORD = re.compile(r"[^\W\d_]+")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits")
    parser.add_argument("out")
    parser.add_argument("--pairs", type=Path, nargs="+", default=[Path(__file__).with_name("spelling-pairs-dev.tsv")])
    args = parser.parse_args()
    pairs = [line.split() for file in args.pairs for line in file.read_text(encoding="utf-8").splitlines() if line]
    other = {second: first for first, second in pairs} | dict(pairs)

    def swap(found: re.Match[str]) -> str:
        word = other.get(found[0].lower(), found[0])
        return word[0].upper() + word[1:] if found[0][0].isupper() else word

    test = ss.read(args.wits, "test")
    respelt = [replace(each, turns=[t._replace(text=WORD.sub(swap, t.text)) for t in each.turns]) for each in test]
    ss.write(respelt, args.out)
    words = [word.lower() for each in test for turn in each.turns for word in WORD.findall(turn.text)]
    print(f"Respelt {sum(word in other for word in words):,} of {len(words):,} words.")


if __name__ == "__main__":
    main()
