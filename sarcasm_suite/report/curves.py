"""Training curves from a run's CSV logs, as inline SVG."""

import csv
import math
from contextlib import suppress
from html import escape
from pathlib import Path

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _PAD = 420, 190, 52, 34, 12
_MOST_POINTS = 400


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


def chart(name: str, points: dict[int, float]) -> str:
    steps, low, high = sorted(points), min(points.values()), max(points.values())
    floor, right = _HEIGHT - _BOTTOM, _WIDTH - _PAD
    places = [
        (_LEFT + step / steps[-1] * (right - _LEFT), floor - (points[step] - low) / (high - low or 1) * (floor - _PAD))
        for step in steps[:: len(steps) // _MOST_POINTS + 1]
    ]
    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"/>' for x, y in places) if len(places) <= 30 else ""
    labels = [
        (_LEFT - 6, _PAD + 4, "end", f"{high:.3g}"),
        (_LEFT - 6, floor, "end", f"{low:.3g}"),
        (_LEFT, floor + 16, "middle", "0"),
        (right, floor + 16, "end", f"{steps[-1]:,} steps"),
        ((_LEFT + right) / 2, _HEIGHT - 4, "middle", escape(name)),
    ]
    return (
        f'<svg class="curve" role="img" aria-label="{escape(name)}" width="{_WIDTH}" height="{_HEIGHT}">'
        f'<path d="M{_LEFT} {_PAD}V{floor}H{right}"/>'
        f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in places)}"/>{dots}'
        + "".join(f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>' for x, y, anchor, text in labels)
        + "</svg>"
    )
