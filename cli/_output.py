"""Results on standard output: lines or a table on a terminal, JSON Lines in a pipe, or a file."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sarcasm_suite._utils.notices import log, printable
from sarcasm_suite.cli._answer import answer_text, box_text
from sarcasm_suite.io import json_line, write
from sarcasm_suite.records import Fields, Post, Record
from sarcasm_suite.records.wording import explanation_of, label_text, targets_of
from sarcasm_suite.report.answers import DEFAULT_THRESHOLD
from sarcasm_suite.report.tables import confusion_tables, score_table

_ROWS_A_TABLE = 256


def say(text: object) -> None:
    print(printable(text))


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], numbers: bool = False) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(printable(name)), justify="right" if numbers and index else "left", overflow="fold")
        for index, name in enumerate(header)
    ]
    table = Table(
        *columns, box=box.SIMPLE_HEAD if numbers else box.HORIZONTALS, show_lines=not numbers, show_edge=False
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))  # Text, so that no markup is read
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def show_scores(scores: Fields, title: str) -> None:
    for header, rows in (score_table(scores, title), *confusion_tables(scores)):
        show_table(header, rows, numbers=True)
        print()
    if "sacrebleu_signature" in scores:
        say(f"sacreBLEU: {scores['sacrebleu_signature']}")


def emit(
    records: Iterable[Record], out: str | None, as_table: bool | None = None, threshold: float = DEFAULT_THRESHOLD
) -> None:
    """Deliver results. ``threshold`` is the probability from which they are sarcastic."""
    if out:
        write(records, out)
        log.info(f"Wrote {out}.")
    elif sys.stdout.isatty() if as_table is None else as_table:
        _show_results(iter(records), threshold)
    else:
        for record in records:
            print(json_line(record.to_dict()))


def _show_results(stream: Iterator[Record], threshold: float) -> None:
    """Show a single result as a few lines, and several as tables."""
    records = list(islice(stream, _ROWS_A_TABLE))
    if len(records) == 1:
        print(answer_text(records[0], threshold))
        return
    while rows := list(map(_cells, records)):
        names = dict.fromkeys(name for row in rows for name in row)
        header = [name for name in names if any(row.get(name) for row in rows)]
        show_table(header, ([row.get(name, "") for name in header] for row in rows))
        records = list(islice(stream, _ROWS_A_TABLE))


def _cells(record: Record) -> dict[str, str]:
    if record.error is not None:
        return {"id": record.id, "note": record.error}
    labels = "\n".join(label_text(record))
    if isinstance(record, Post):
        boxes = list(map(box_text, record.boxes or ()))
        return {
            "id": record.id,
            "text": record.text,
            "targets": "" if record.targets is None else "\n".join(span.text for span in record.targets) or "(none)",
            "boxes": "" if record.boxes is None else "\n".join(boxes) or "(none)",
            "labels": labels,
        }
    explanation = explanation_of(record) or ""
    spans = targets_of(record)
    targets = "" if spans is None else "\n".join(span.text for span in spans) or "(none)"
    shown = {"dialogue": record.transcript, "explanation": explanation, "targets": targets, "labels": labels}
    if record.start is not None and "dialogue_id" in record.extra:  # the turns before it are the rows above
        minutes, seconds = divmod(int(record.start), 60)
        shown = {"time": f"{minutes}:{seconds:02}"} | shown | {"dialogue": str(record.turns[-1])}
    elif record.row and record.row.turn:
        shown["dialogue"] = str(record.turns[-1])
    return {"id": record.id, **shown, "theme": record.theme or "", "note": record.analysis_note or ""}
