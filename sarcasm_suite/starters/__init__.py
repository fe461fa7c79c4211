"""The trained models that come with the package. Each is a model folder whose README.md is its card."""

import re
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parent
CARD = "README.md"

LARGE_EXPLAINER, SMALL_EXPLAINER = "explain-large", "explain-en"
MULTILINGUAL = "sarcasm-multi"  # judges the rows that sarcasm-en leaves alone

# The default for each task, as a run's record names it.
STARTERS = {
    "moses": LARGE_EXPLAINER,
    "msti": "targets-en",
    "sarcasm": "sarcasm-en",
    "humour": "humour-en",
    "emotion": "emotion-en",
    "sentiment": "sentiment-en",
}
NAMES = (*STARTERS.values(), SMALL_EXPLAINER, MULTILINGUAL)

# What these two read besides English. Their cards have the scores by which the languages were chosen.
_OTHER_LANGUAGES = {
    MULTILINGUAL: ("ar", "de", "es", "hi", "it", "nl", "pt"),
    LARGE_EXPLAINER: ("de", "pt"),
}


def languages_of(name: str) -> tuple[str, ...]:
    """Return the codes of the languages that a starter reads."""
    return ("en", *_OTHER_LANGUAGES.get(name, ()))


class FlagPrecision(NamedTuple):
    """The share of a classifier's flags that were right, from 0 to 1, and a phrase that names the test text."""

    precision: float
    precision_on: str


def flag_precision(name: str) -> FlagPrecision | None:
    """Return the first row of a starter's scores whose score is ``Precision``, or None if there is no such row."""
    if name not in NAMES or not (FOLDER / name / CARD).is_file():
        return None
    for row in read_card(name)["scores"]:
        if row["score"].startswith("Precision"):
            test_set = re.sub(r" \(`[\w-]+`\)", "", row["test set"])  # without the name that its metrics are under
            return FlagPrecision(float(row["ours"]) / 100, test_set)
    return None


def read_card(name: str) -> dict[str, Any]:
    """A card's first paragraph, and the rows of its tables of data and of scores."""
    opening, *sections = re.split(r"(?m)^## ", (FOLDER / name / CARD).read_text(encoding="utf-8"))
    tables = {section.split("\n", 1)[0]: _table(section) for section in sections}
    return {"summary": " ".join(opening.split("\n\n")[1].split()), "data": tables["Data"], "scores": tables["Scores"]}


def _table(section: str) -> list[dict[str, str]]:
    rows = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"(?m)^\|(.*)\|$", section)]
    return [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]
