"""Training curves from a run's CSV logs. ``templates/scores.html`` draws them."""

import csv
import math
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MOST_POINTS = 400


class Curve(NamedTuple):
    """A logged value. ``places`` are its points, as shares of the steps and of the way from ``low`` to ``high``."""

    name: str
    places: list[tuple[float, float]]
    low: float
    high: float
    steps: int


def read_curves(run: Path) -> dict[str, dict[int, float]]:
    """Each logged value by step. A resumed run has several logs, and the later ones win."""
    curves: dict[str, dict[int, float]] = {"train/loss": {}, "val/score": {}}
    for file in sorted(run.glob("logs/*/metrics.csv"), key=lambda path: (len(path.parent.name), path.parent.name)):
        with file.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines):
                for name, points in curves.items():
                    with suppress(KeyError, TypeError, ValueError):  # an empty cell, or a line cut by a crash
                        if math.isfinite(value := float(row[name])):
                            points[int(row["step"]) + 1] = value
    return {name: points for name, points in curves.items() if points}


def lay_out(name: str, points: dict[int, float]) -> Curve:
    """Scale a curve for drawing, with fewer points if it has very many."""
    steps, low, high = sorted(points), min(points.values()), max(points.values())
    drawn = steps[:: len(steps) // _MOST_POINTS + 1]
    places = [(step / steps[-1], (points[step] - low) / (high - low or 1)) for step in drawn]
    return Curve(name, places, low, high, steps[-1])
