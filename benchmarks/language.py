"""How many texts the starters take for another language than English. It runs no network.

python benchmarks/language.py data
"""

import csv
import json
import sys
from pathlib import Path

import sarcasm_suite as ss
from sarcasm_suite.core.language import is_clearly_not_english


def main(data: Path) -> None:
    comments = (data / "goemotions" / "test.tsv").read_text(encoding="utf-8").splitlines()
    replies = json.loads((data / "replies" / "MP_dev.json").read_text(encoding="utf-8")).values()
    with (data / "meld" / "test_sent_emo.csv").open(encoding="utf-8", newline="") as file:
        spoken = [row["Utterance"] for row in csv.DictReader(file)]
    sets = {
        "English: GoEmotions' test comments": [line.split("\t")[0] for line in comments],
        "English: iSarcasmEval's test tweets": [each.text for each in ss.read(data / "isarcasm", "test")],
        "English: MELD's test turns": spoken,
        "Eight other languages: MultiPICo's replies": [
            each["text"]["reply"] for each in replies if each["lang"] != "en"
        ],
    }
    for name, texts in sets.items():
        foreign = sum(is_clearly_not_english([ss.Turn("", text)]) for text in texts)
        print(f"{name}: {foreign:,} of {len(texts):,} ({100 * foreign / len(texts):.2f} %)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
