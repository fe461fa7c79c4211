"""Blind sheets on which people rate explanations, and what the filled sheets say."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sarcasm_suite._utils.files import new_folder, read_versioned, write_json, write_text
from sarcasm_suite.errors import SarcasmError, require_positive, some
from sarcasm_suite.evaluation import intervals
from sarcasm_suite.evaluation.predictions import Predictions, join
from sarcasm_suite.io import write
from sarcasm_suite.io.readers.detect import read_entries
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields, Post, Record, as_dialogue, names, values

FORMAT_VERSION = 1
KEY, SHEETS = "key.json", "sheets"
CRITERIA = {  # of the MOSES paper's table 6
    "coherence": "Is the explanation well formed and grammatical?",
    "on topic": "Is it about what the dialogue is about?",
    "capturing sarcasm": "Does it bring out what the sarcastic last turn means?",
}


def make_sheets(
    gold: Sequence[Record],
    systems: Mapping[str, Predictions],
    out: Path,
    size: int,
    raters: int,
    seed: int,
    suffix: str,
) -> None:
    """Every rater gets every system's explanation of the same records, in an order of their own and under codes."""
    require_positive(size=size, raters=raters)
    rng, joined = random.Random(seed), {name: join(gold, predictions) for name, predictions in systems.items()}
    if lacking := [name for name, own in joined.items() if any(each.explanation is None for each in own)]:
        raise SarcasmError(f"{some(lacking)} has predictions without an explanation.")
    items = [(name, row) for row in rng.sample(range(len(gold)), min(size, len(gold))) for name in joined]
    rng.shuffle(items)
    coded = {f"item-{number}": item for number, item in enumerate(items, 1)}
    blank = dict.fromkeys(CRITERIA, "")
    rows = [
        Post(as_dialogue(gold[row]).transcript, id=code, explanation=joined[name][row].explanation, extra=blank)
        for code, (name, row) in coded.items()
    ]
    with new_folder(out) as staging:
        for number in range(1, raters + 1):
            write(rng.sample(rows, len(rows)), staging / SHEETS / f"rater-{number}{suffix}")
        questions = "".join(f"{name}: {question}\n" for name, question in CRITERIA.items())
        write_text(staging / SHEETS / "README.txt", f"Rate each row from 1 (not at all) to 5 (fully).\n\n{questions}")
        key = {code: {"system": name, "id": gold[row].id} for code, (name, row) in coded.items()}
        write_json(staging / KEY, {"format_version": FORMAT_VERSION, "items": key})


def score_sheets(folder: Path) -> Fields:
    """Each system's mean with its interval over records, and Krippendorff's alpha for interval data."""
    key = read_versioned(folder / KEY, FORMAT_VERSION)["items"]
    sheets = [path for path in sorted((folder / SHEETS).glob("[!.~]*")) if not path.name.lower().startswith("readme")]
    given = [(path.name, *rating) for path in sheets for rating in _ratings(path, key)]
    if not given:
        raise SarcasmError(f"No sheet in {folder / SHEETS} has a rating yet.")
    by_item: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _, code, criterion, rating in given:
        by_item[criterion, code].append(rating)
    means: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (criterion, code), own in by_item.items():
        means[key[code]["system"]][criterion].append(float(np.mean(own)))
    raters = len({name for name, *_ in given})
    return {
        "raters": raters,
        "ratings": len(given),
        "blank": raters * len(key) * len(CRITERIA) - len(given),
        "systems": {
            name: {c: _summary(means[name][c]) for c in CRITERIA if c in means[name]} for name in sorted(means)
        },
        "agreement": {c: alpha([own for (name, _), own in by_item.items() if name == c]) for c in CRITERIA},
    }


def alpha(items: Sequence[Sequence[float]]) -> float | None:
    """From each item's ratings. None where no item has two, or all are the same."""
    shared = [own for own in items if len(own) > 1]
    if not shared or not (spread := np.var(everything := np.concatenate(shared), ddof=1)):
        return None
    return float(1 - sum(len(own) * np.var(own, ddof=1) for own in shared) / len(everything) / spread)


def _summary(means: list[float]) -> Fields:
    draws = np.random.default_rng(0).choice(means, (intervals.RESAMPLES, len(means))).mean(1)
    return {"mean": float(np.mean(means)), "interval": intervals.interval(draws), "records": len(means)}


def _ratings(path: Path, key: Mapping[str, object]) -> list[tuple[str, str, float]]:
    found, seen = [], set()
    for entry in read_entries(Source(path, str(path), "posts", needs_text=False)):
        cells, code = {names.squash(k): v for k, v in entry.fields.items()}, values.key(entry.fields.get("id")).lower()
        try:
            if entry.fault or code not in key or code in seen:
                raise ValueError(entry.fault or f"{code!r} is repeated, or is no item of this key")
            seen.add(code)
            for criterion in CRITERIA:
                if not values.is_blank(cell := cells[names.squash(criterion)]):
                    if not 1 <= (rating := values.number(cell, criterion)) <= 5:
                        raise ValueError(f"{criterion} is from 1 to 5, not {cell}")
                    found.append((code, criterion, rating))
        except (ValueError, KeyError) as error:
            cause = f"it needs the columns {some(CRITERIA)}" if isinstance(error, KeyError) else error
            raise SarcasmError(f"{entry.where}: {cause}.") from None
    return found
