"""Scores as rows of text, for the terminal and for HTML alike."""

from collections.abc import Iterator
from typing import TypeAlias

from sarcasm_suite.records import Fields

Table: TypeAlias = tuple[list[str], list[list[str]]]  # header, rows


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def figures(scores: Fields) -> dict[str, float | None]:
    """The scores themselves, without what nests beside them. ``published`` ones get dotted names."""
    own = {name: value for name, value in scores.items() if isinstance(value, float | None)}
    return own | {f"published.{name}": value for name, value in scores.get("published", {}).items()}


def score_table(scores: Fields, title: str) -> Table:
    """One row a score, and a column for each of its companions that is there."""
    own = figures(scores)
    columns = {"score": {name: figure(value) for name, value in own.items()}}
    if "intervals" in scores:
        columns["95 % interval"] = {name: _interval(bounds) for name, bounds in scores["intervals"].items()}
    for name, subset in scores.get("subsets", {}).items():
        columns[f"{name.replace('_', ' ')} ({subset['count']})"] = {k: figure(v) for k, v in figures(subset).items()}
    for name, baseline in scores.get("baselines", {}).items():
        columns[f"baseline: {name}"] = {key: figure(value) for key, value in figures(baseline).items()}
    if against := scores.get("against"):
        columns["against"] = {name: figure(test["other"]) for name, test in against.items()}
        columns["difference"] = {
            name: f"{test['difference']:+.2f} ({_interval(test['interval'])})" for name, test in against.items()
        }
        columns["p"] = {name: f"{test['p']:.3f}" for name, test in against.items()}
    return [title, *columns], [[name, *(column.get(name, "") for column in columns.values())] for name in own]


def confusion_tables(scores: Fields) -> Iterator[Table]:
    for name, matrix in scores.items():
        if name.endswith("_confusion"):
            classes = list(map(str, matrix["classes"]))
            rows = [[own, *map(str, row)] for own, row in zip(classes, matrix["gold_by_predicted"], strict=True)]
            yield [f"{name.removesuffix('_confusion')}: gold ↓ predicted →", *classes], rows


def _interval(bounds: list[float] | None) -> str:
    return "n/a" if bounds is None else f"{bounds[0]:.2f} to {bounds[1]:.2f}"
