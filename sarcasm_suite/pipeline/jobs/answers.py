"""What a model added to a record, as JSON values. In that form it comes back from a worker, and waits on disk."""

from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

from sarcasm_suite._utils.files import digest, file_digest
from sarcasm_suite.records import Box, Fields, Focus, Kind, Post, Record, Span, as_dialogue, as_post
from sarcasm_suite.records.joining import FILE_FIELDS
from sarcasm_suite.records.result import plain

_NO_PART_OF_AN_ANSWER = ("id", "row", "picture", "models")


class Answer(NamedTuple):
    """The fields in which a prediction differs from its input.

    Attributes:
        kind: Whether the prediction is a dialogue or a post.
        changes: Those fields, by name.
        is_whole: False for a record that has been classified, and has yet to be explained.
    """

    kind: Kind
    changes: Fields
    is_whole: bool


def answer_in(prediction: Record, record: Record, is_whole: bool = True) -> Answer:
    """Return what ``with_answer`` needs to make this prediction from its input."""
    kind: Kind = "posts" if isinstance(prediction, Post) else "dialogues"
    given = _as_kind(record, kind)
    changes = {}
    for name in (each.name for each in fields(prediction) if each.name not in _NO_PART_OF_AN_ANSWER):
        value = getattr(prediction, name)
        if name in prediction.ANNOTATIONS or value != getattr(given, name):
            changes[name] = plain(value)
    if "extra" in changes:
        changes["extra"] = dict(prediction.extra)
    if changes.get("focus"):
        changes["focus"] = [[part.start, part.stop] for part in changes["focus"]]
    return Answer(kind, changes, is_whole)


def with_answer(record: Record, answer: Answer) -> Record:
    changes = dict(answer.changes)
    if changes.get("targets"):
        changes["targets"] = [_span(**each) for each in changes["targets"]]
    if changes.get("boxes"):
        changes["boxes"] = [_box(**each) for each in changes["boxes"]]
    if changes.get("focus"):
        changes["focus"] = Focus(*(slice(*part) for part in changes["focus"]))
    return replace(_as_kind(record, answer.kind), **changes)


def media_of(record: Record) -> dict[str, Path]:
    """Return the files that a record names, by their field."""
    return {name: path for name in FILE_FIELDS if (path := getattr(record, name, None))}


def content_key(record: Record) -> str:
    """Return a digest of all that a model can read of a record.

    Its media count by their bytes. Its id doesn't count, since that may be only its place in the table.
    """
    media = {name: file_digest(path) if path.is_file() else None for name, path in media_of(record).items()}
    return digest([record.own_fields() | media | {"id": None}, record.extra])


def _as_kind(record: Record, kind: Kind) -> Record:
    return as_post(record) if kind == "posts" else as_dialogue(record)


def _span(start: int, end: int, text: str, score: float | None = None, **extra: object) -> Span:
    return Span(start, end, text, score, extra)


def _box(box: list[float], score: float | None = None, **extra: object) -> Box:
    left, top, right, bottom = box
    return Box((left, top, right, bottom), score, extra)
