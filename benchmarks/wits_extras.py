"""More training sets from WITS's own training split, to mix in with `--data.root`.

python benchmarks/wits_extras.py data/wits-episodes data/wits-extras    # writes english/, target/ and renamed/
"""

import random
import re
import sys
from dataclasses import replace
from pathlib import Path

import sarcasm_suite as ss

# Hindi verbs agree with gender, so names change only within one. Each has the pattern of its spellings.
WOMEN = {"Maya": "maa?ya", "Monisha": "monisha"}
MEN = {"Indravardhan": r"indr?a?va\w+|indu", "Sahil": "saa?hil", "Rosesh": "rosh?esh", "Dushyant": "dushyant"}


def asking(dialogue: ss.Dialogue, question: str, answer: str) -> ss.Dialogue:
    speaker, text = dialogue.turns[-1]
    return replace(dialogue, turns=[*dialogue.turns[:-1], ss.Turn(speaker, f"{text} ({question})")], explanation=answer)


def renamed(dialogue: ss.Dialogue, rng: random.Random) -> ss.Dialogue:
    new = {old: name for own in (WOMEN, MEN) for old, name in zip(own, rng.sample([*own], len(own)), strict=True)}
    names = re.compile("|".join(rf"\b(?P<{name}>{spelt})\b" for name, spelt in (WOMEN | MEN).items()), re.IGNORECASE)

    def swapped(text: str) -> str:
        return names.sub(lambda found: new[found.lastgroup], text)

    turns = [ss.Turn(swapped(speaker), swapped(text)) for speaker, text in dialogue.turns]
    return replace(dialogue, turns=turns, explanation=swapped(dialogue.explanation), target=swapped(dialogue.target))


def main(data: Path, out: Path) -> None:
    train, rng = ss.read(data, "train"), random.Random(0)
    sets = {
        "english": [asking(each, "in English", each.english_explanation) for each in train],
        "target": [asking(each, "who is mocked", each.target.title()) for each in train],
        "renamed": [replace(renamed(each, rng), id=f"{each.id}-{copy}") for copy in range(3) for each in train],
    }
    for name, records in sets.items():
        ss.write(records, out / name / "train.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
