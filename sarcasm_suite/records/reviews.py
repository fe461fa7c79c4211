"""Telling what people know from what a model guessed, so that no guess is learnt from or scored against."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import columns, names, schema, values
from sarcasm_suite.records.parts import Fields, Kind
from sarcasm_suite.records.result import MARKS
from sarcasm_suite.records.schema import AnyRecord
from sarcasm_suite.records.types import Post, Record

LLM_PREFIX = "llm:"  # of an LLM's name among a result's models


def trusted(records: Sequence[AnyRecord], source: object, tasks: Sequence[str] = ()) -> list[AnyRecord]:
    """Return the records to learn from or be tested on: where any were reviewed, only those.

    Args:
        records: A data set, or a model's results.
        source: What to call them in a message.
        tasks: Names of labels that a column may have, beside those that we know.

    Raises:
        SarcasmError: They hold nothing but a model's guesses.
    """
    reviewed = [record for record in records if record.reviewed or _earlier_review(record)]
    if reviewed and (others := len(records) - len(reviewed)):
        log.warning(f"Using the {count(len(reviewed), 'reviewed record')} of {source}, and not the other {others:,}.")
    return without_guesses(reviewed or records, source, tasks)


def without_guesses(records: Sequence[AnyRecord], source: object, tasks: Sequence[str] = ()) -> list[AnyRecord]:
    """Return the records with true annotations in the place of a model's. Those that have none are left out.

    An LLM's explanations stay where there is no true one, since teaching a small model is what they are made for.

    Raises:
        SarcasmError: No record is left.
    """
    kept, uses = [], Counter[str]()
    for record in records:
        if not _is_guess(record):
            kept.append(record)
            continue
        truth = _with_truth(record, tasks)
        if truth.explanation is None and _has_llm_explanation(record):
            kept.append(replace(truth, explanation=record.explanation))
            uses["have an explanation that a model wrote and nobody has reviewed"] += 1
        elif any(getattr(truth, name) is not None for name in truth.ANNOTATIONS):
            kept.append(truth)
            uses["are used with their true annotations, and not with a model's guesses"] += 1
        else:
            uses["have only a model's guesses, and are left out"] += 1
    if records and not kept:
        raise SarcasmError(
            f"{source} holds only a model's unreviewed guesses, which are no truth to learn from or to score against. "
            "Review some with `sarcasm serve --review FILE`, or set `reviewed` to true in the rows that you have "
            "checked."
        )
    for use, number in uses.items():
        log.warning(f"Records of {source} that {use}: {number:,}.")
    return kept


def _is_guess(record: Record) -> bool:
    if record.reviewed:
        return False
    if record.is_guess or record.gold is not None:
        return True
    # Results that have lost their read_as column are read as any other table.
    has_probability = any(f"{task}{columns.PROBABILITY}" in record.extra for task in record.labels or ())
    return has_probability and record.reviewed is False


def _earlier_review(record: Record) -> Fields | None:
    """Return what a person decided before the record was analysed again."""
    return next((each for each in (record.previous, record.gold) if each and values.truth(each.get("reviewed"))), None)


def _has_llm_explanation(record: Record) -> bool:
    if not record.explanation or record.explanation_applies is False:
        return False
    if record.models is None:  # 0.1.0 named no models, and marked an explainer's own output in no other way
        return not record.is_guess and record.labels is None
    return record.models.get("explanations", "").startswith(LLM_PREFIX)


def _with_truth(record: AnyRecord, tasks: Sequence[str]) -> AnyRecord:
    """Return a result with what its input had, in the place of the model's answers."""
    blank: Fields = dict.fromkeys((*record.ANNOTATIONS, *MARKS, "gold", "previous"))
    truth = replace(record, **blank)
    if review := _earlier_review(record):
        return replace(_annotated(truth, review), reviewed=True)
    if _input_was_guessed(record):
        return truth
    truth = _annotated(_annotated(truth, _users_annotations(record)), record.gold or {})
    for task in tasks:
        truth = schema.with_label(truth, task)
    return _annotated(truth, _named_annotations(record))


def _input_was_guessed(record: Record) -> bool:
    """Tell whether the input was itself results, which were read as something else."""
    cells = record.row.cells if record.row else {}
    were_results = {"input_models", "input_reviewed"} <= cells.keys() and not values.truth(cells["input_reviewed"])
    return were_results or "scores" in (record.gold or {})


def _users_annotations(record: Record) -> Fields:
    """Return the user's own cells that are named as annotations, such as ``sarcasm`` or ``input_explanation``."""
    cells = record.row.cells if record.row else {}
    fields = {names.field_for(name.removeprefix("input_"), {}): cell for name, cell in cells.items()}
    return {field: values.as_json(cell) for field, cell in fields.items() if field}


def _named_annotations(record: Record) -> Fields:
    """Return the annotations that were read from a column that the user named, and not from one of ours."""
    row = record.row
    named = {field for field, name in row.table.columns.items() if name in row.cells} if row else set()
    labels = {f"labels.{task}": label for task, label in (record.labels or {}).items()}
    return {field: value for field, value in (record.own_fields() | labels).items() if field in named}


def _annotated(record: AnyRecord, fields: Fields) -> AnyRecord:
    """Return the record with the annotations that are among these fields. One that doesn't fit is passed over."""
    kind: Kind = "posts" if isinstance(record, Post) else "dialogues"
    words = {"text": record.text} if kind == "posts" else {"turns": list(record.spoken()[-1:])}
    for field, value in fields.items():
        name = field.partition(".")[0]
        if name in record.ANNOTATIONS and name != "scores":
            with suppress(ValueError):
                found = getattr(schema.build(words | {field: value}, kind, Path(), Counter()), name)
                if found is not None:
                    found = (record.labels or {}) | found if name == "labels" else found
                    record = replace(record, **{name: found})
    return record
