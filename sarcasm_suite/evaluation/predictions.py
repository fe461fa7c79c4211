"""A prediction file, joined to gold records by id. No gold record is ever skipped."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.io import located
from sarcasm_suite.io.habits import as_yes_or_no
from sarcasm_suite.io.readers.detect import read_entries
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import Dialogue, Record, schema, values

Predictions: TypeAlias = str | os.PathLike[str] | Iterable[Record]


def join(gold: Sequence[Record], predictions: Predictions) -> list[Record]:
    """One prediction for each gold record, in the gold order. Predictions need only ``id`` and what they predict."""
    name = str(predictions) if isinstance(predictions, str | os.PathLike) else "The predictions"
    entries = list(_entries(predictions))
    if faults := [f"{entry.where}: {entry.fault}" for entry in entries if entry.fault]:
        raise SarcasmError(f"{name} can't be read: {some(faults, 5)}.")
    if nameless := [entry.where for entry in entries if values.is_blank(entry.fields.get("id"))]:
        raise SarcasmError(f"Predictions are joined to the gold data by id, and these have none: {some(nameless, 5)}.")
    try:
        ids = [values.prose(entry.fields["id"], "id") for entry in entries]
    except ValueError as error:
        raise SarcasmError(f"{name}: {error}.") from None
    known = {record.id for record in gold}
    # Every row of a table is answered, also a turn that is only context in the gold data.
    is_spare = [_is_unannotated_row(entry) and id not in known for id, entry in zip(ids, entries, strict=True)]
    if any(is_spare) and known.intersection(ids):
        log.info(f"{name}: {sum(is_spare):,} rows that have no gold aren't scored.")
        entries = [entry for entry, spare in zip(entries, is_spare, strict=True) if not spare]
        ids = [id for id, spare in zip(ids, is_spare, strict=True) if not spare]
    if prefix := _set_prefix(ids, known, name):
        entries = [entry for id, entry in zip(ids, entries, strict=True) if id.startswith(prefix)]
        ids = [id.removeprefix(prefix) for id in ids if id.startswith(prefix)]
    ids = [values.key(id) if id not in known and values.key(id) in known else id for id in ids]
    counts, wanted = Counter(ids), Counter(record.id for record in gold)
    problems = {
        "missing": [id for id in wanted if id not in counts],
        "repeated": [id for id, number in counts.items() if number > 1],
        "not in the gold data": [id for id in counts if id not in wanted],
        "repeated in the gold data": [id for id, number in wanted.items() if number > 1],
        "skipped with an error": [id for id, entry in zip(ids, entries, strict=True) if _has_error(entry)],
    }
    if listed := [f"\n  {len(found):,} {problem}: {some(found)}" for problem, found in problems.items() if found]:
        raise SarcasmError(f"{name} must have each gold id once. Check --split. Ids that are:{''.join(listed)}")
    by_id = dict(zip(ids, entries, strict=True))
    return [_prediction(record, by_id[record.id]) for record in gold]


def _is_unannotated_row(entry: Entry) -> bool:
    return entry.row is not None and not entry.fields.get("gold")


def _has_error(entry: Entry) -> bool:
    return bool(entry.note or entry.fields.get("error"))


def _set_prefix(ids: Sequence[str], known: set[str], name: str) -> str:
    """A run on several data sets writes ids as ``set/id``. This is the ``set/`` that has just the gold ids, if any."""
    if not known or known.intersection(ids):
        return ""
    one = min(known)
    prefixes = sorted({id.removesuffix(one) for id in ids if id.endswith(f"/{one}")})
    fitting = [own for own in prefixes if {id.removeprefix(own) for id in ids if id.startswith(own)} == known]
    if len(fitting) > 1:
        raise SarcasmError(f"{name}: the sets {some(fitting)} all have the gold ids. Keep the rows of one.")
    if fitting:
        log.info(f"{name}: scoring the ids that start with {fitting[0]}")
    return "".join(fitting)


def _entries(predictions: Predictions) -> Iterator[Entry]:
    if not isinstance(predictions, str | os.PathLike):
        yield from (
            Entry(f"prediction {n}", record.own_fields(), row=record.row) for n, record in enumerate(predictions, 1)
        )
        return
    with located(predictions) as found:
        if found.path.is_dir():
            raise SarcasmError(f"{predictions} is a folder. Give a file, such as RUN/test/predictions.jsonl.")
        yield from read_entries(Source(found.path, found.name or str(Path(predictions)), "posts", needs_text=False))


def _prediction(gold: Record, entry: Entry) -> Record:
    fields, repairs = dict(entry.fields), Counter[str]()
    fields.pop("id")
    try:
        blank = replace(gold.unannotated(), extra={}, labels=schema.take_labels(fields))
        text = fields.get("explanation")  # an empty explanation is a prediction, and scores 0
        explanation = None if text is None else values.prose(text, "explanation")
        blank = replace(blank, explanation=explanation, scores=schema.take_scores(fields))
        blank = as_yes_or_no(blank, [task for task, label in (gold.labels or {}).items() if label in (0, 1)])
        if isinstance(blank, Dialogue):
            return blank
        targets, boxes = (fields.pop(name, None) for name in ("targets", "boxes"))
        return replace(
            blank,
            targets=None if values.is_blank(targets) else schema.parse_spans(targets, blank.text, repairs),
            boxes=None if values.is_blank(boxes) else schema.parse_boxes(boxes, repairs),
        )
    except ValueError as error:
        raise SarcasmError(f"{entry.where}, id {gold.id}: {error}.") from None
