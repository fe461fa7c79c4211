"""The trained models that come with the package. Each is a model folder whose README.md is its card."""

import re
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
CARD = "README.md"

# By the task that a run's record names.
STARTERS = {
    "moses": "explain-en",
    "msti": "targets-en",
    "sarcasm": "sarcasm-en",
    "humour": "humour-en",
    "emotion": "emotion-en",
}


def read_card(name: str) -> dict[str, Any]:
    """A card's first paragraph, and the rows of its tables of data and of scores."""
    opening, *sections = re.split(r"(?m)^## ", (FOLDER / name / CARD).read_text(encoding="utf-8"))
    tables = {section.split("\n", 1)[0]: _table(section) for section in sections}
    return {"summary": " ".join(opening.split("\n\n")[1].split()), "data": tables["Data"], "scores": tables["Scores"]}


def _table(section: str) -> list[dict[str, str]]:
    rows = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"(?m)^\|(.*)\|$", section)]
    return [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]
