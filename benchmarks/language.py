"""How many texts the starters take for another language than English, or for one that none of them reads.

python benchmarks/language.py data
"""

import csv
import json
import sys
from pathlib import Path

import sarcasm_suite as ss
from sarcasm_suite.core.language import may_be_in
from sarcasm_suite.starters import MULTILINGUAL, languages_of


def main(data: Path) -> None:
    comments = (data / "goemotions" / "test.tsv").read_text(encoding="utf-8").splitlines()
    replies = json.loads((data / "replies" / "MP_dev.json").read_text(encoding="utf-8")).values()
    with (data / "meld" / "test_sent_emo.csv").open(encoding="utf-8", newline="") as file:
        spoken = [row["Utterance"] for row in csv.DictReader(file)]
    sets = {
        "English: GoEmotions' test comments": [line.split("\t")[0] for line in comments],
        "English: iSarcasmEval's test tweets": [each.text for each in ss.read(data / "isarcasm", "test")],
        "English: MELD's test turns": spoken,
    }
    for reply in (each for each in replies if each["lang"] != "en"):
        for name in (reply["lang"], "all eight"):
            sets.setdefault(f"MultiPICo's replies: {name}", []).append(reply["text"]["reply"])
    for name, texts in sets.items():
        foreign = [turns for turns in ([ss.Turn("", text)] for text in texts) if not may_be_in(["en"], turns)]
        unjudged = sum(not may_be_in(languages_of(MULTILINGUAL), turns) for turns in foreign)
        print(f"{name}: {len(foreign) / len(texts):.2%} not English, {unjudged / len(texts):.2%} left unjudged")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
