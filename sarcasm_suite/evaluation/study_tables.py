"""A study's table in Markdown, CSV and LaTeX."""

import csv
import io
import re
from pathlib import Path
from statistics import mean, stdev

from sarcasm_suite._utils.files import write_text
from sarcasm_suite.evaluation.scoring import lookup
from sarcasm_suite.evaluation.studies import Row, Study
from sarcasm_suite.io import inert

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"} | {mark: f"${mark}$" for mark in "<>|"} | {"[": "{[}", "*": "{*}"}


def cells(study: Study) -> list[list[str]]:
    """The header and rows. A cell is ``mean ± standard deviation (published figure)``."""

    def cell(row: Row, column: str) -> str:
        middle, spread = _summary(row, column)
        ours = "-" if middle is None else f"{middle:.2f}" + ("" if spread is None else f" ± {spread:.2f}")
        return ours + (f" ({row.published[column]:g})" if column in row.published else "")

    rows = [
        [row.name, *(cell(row, c) for c in study.columns), str(len(row.scores)), _status(row)] for row in study.rows
    ]
    return [["ours (published)", *study.columns, "seeds", "note"], *rows]


def write_tables(study: Study, folder: Path) -> None:
    header, *rows = ([" ".join(cell.split()) for cell in row] for row in cells(study))

    def markdown(text: str) -> str:
        return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", text)

    lines = [f"| {' | '.join(map(markdown, row))} |" for row in (header, ["---"] * len(header), *rows)]
    write_text(folder / "table.md", "\n".join([f"# {markdown(study.title)}", "", *lines, ""]))

    head, *body = (
        " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in (header, *rows)
    )
    opening = rf"\begin{{tabular}}{{l{'r' * (len(header) - 2)}l}}"
    write_text(
        folder / "table.tex", "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", "\\end{tabular}\n"])
    )

    names = [f"{column} {part}" for column in study.columns for part in ("mean", "sd", "published")]
    table: list[list[object]] = [["name", *names, "seeds", "note"]]
    for row in study.rows:
        figures = [each for column in study.columns for each in (*_summary(row, column), row.published.get(column))]
        table.append([row.name, *figures, len(row.scores), _status(row)])
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(inert, row) for row in table)
    write_text(folder / "table.csv", text.getvalue())


def _summary(row: Row, column: str) -> tuple[float | None, float | None]:
    found = [value for scores in row.scores if (value := lookup(scores, column)) is not None]
    return mean(found) if found else None, stdev(found) if len(found) > 1 else None


def _status(row: Row) -> str:
    return row.status or ("on the made-up sample" if any(scores["sample"] for scores in row.scores) else "")
