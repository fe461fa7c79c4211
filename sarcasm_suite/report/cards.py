"""One record as a card, for reports, the server's page and notebooks. ``templates/card.html`` lays it out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import Post, Record, Span, schema
from sarcasm_suite.records.wording import class_name, explanation_of, targets_of
from sarcasm_suite.report import answers
from sarcasm_suite.report.facts import is_one_of_many_turns, user_columns
from sarcasm_suite.report.figures import Figure, figures
from sarcasm_suite.report.rendering import template

_MOST_IN_A_NOTEBOOK = 20
_PICTURE_SIDE = 360
_EARLIER_TURNS = 12
_EARLIER_TURNS_THAT_ARE_ROWS = 2


class Piece(NamedTuple):
    """A stretch of a text, and whether it is a target."""

    text: str
    is_marked: bool


class ShadedWord(NamedTuple):
    """A word, the attention that it gets, and how strongly it is shaded for that."""

    text: str
    weight: float
    shade: float


def notebook_html(records: Sequence[Record]) -> str:
    """Return the first few records' cards, with their style."""
    cards = [card(record) for record in records[:_MOST_IN_A_NOTEBOOK]]
    return template("notebook.html").render(cards=cards, more=len(records) - len(cards))


def card(record: Record, picture_side: int = _PICTURE_SIDE, threshold: float = answers.DEFAULT_THRESHOLD) -> str:
    """Return a record as HTML. ``threshold`` is the probability from which it would be sarcastic."""
    *earlier, turn = record.spoken()
    gold, targets = gold_of(record), targets_of(record) or []
    most_earlier = _EARLIER_TURNS_THAT_ARE_ROWS if is_one_of_many_turns(record) else _EARLIER_TURNS
    try:
        pictures, picture_fault = _figures(record, gold, picture_side), None
    except SarcasmError as error:
        pictures, picture_fault = [], str(error)
    return template("card.html").render(
        record=record,
        verdict=answers.verdict(record),
        is_unsure=answers.is_unsure(record, threshold),
        earlier=earlier[-most_earlier:],
        unshown_turns=0 if is_one_of_many_turns(record) else max(len(earlier) - most_earlier, 0),
        speaker=turn.speaker,
        sentence=_sentence(record, targets),
        whole=_pieces(turn.text, targets),
        explanation=explanation_of(record),
        targets=targets,
        labels=answers.other_labels(record),
        gold=gold,
        gold_labels=_gold_labels(record, gold),
        gold_targets=_pieces(turn.text, gold.targets) if gold and gold.targets is not None else None,
        shaded_words=_shaded_words(record),
        figures=pictures,
        notes=[note for note in (record.analysis_note or record.error, picture_fault) if note],
        columns=user_columns(record),
    )


def gold_of(record: Record) -> Record | None:
    """Return the record's ``gold`` as a record of its own, if it has the right shape."""
    if not record.gold:
        return None
    fields = {"text": record.text} if isinstance(record, Post) else {"turns": record.turns}
    with suppress(ValueError):
        return schema.build(record.gold | fields, schema.kind_of(fields), Path(), Counter())
    return None


def _gold_labels(record: Record, gold: Record | None) -> dict[str, str]:
    labels = (gold.labels if gold else None) or {}
    scores = record.scores or {}
    return {task: class_name(labels[task], scores.get(task, {})) for task in record.labels or () if task in labels}


def _sentence(record: Record, targets: Sequence[Span]) -> list[Piece] | None:
    """Return the sarcastic sentence, if it is only a part of the text."""
    sentence = record.sarcastic_sentence
    if not record.sarcastic or not sentence or sentence == record.text.strip() or sentence not in record.text:
        return None
    start = record.text.index(sentence)
    return _pieces(record.text, targets, start, start + len(sentence))


def _pieces(text: str, spans: Sequence[Span], start: int = 0, end: int | None = None) -> list[Piece]:
    """Cut ``text[start:end]`` at the edges of the spans."""
    end = len(text) if end is None else end
    edges = {edge for span in spans for edge in (span.start, span.end) if start < edge < end}
    return [
        Piece(text[left:right], any(span.start <= left < span.end for span in spans))
        for left, right in pairwise(sorted({start, end, *edges}))
    ]


def _shaded_words(record: Record) -> list[ShadedWord]:
    """Return MSTI's image-to-text attention. Words are shaded only as far as their weights differ."""
    with suppress(KeyError, TypeError, ValueError):  # it may come from a file, in any shape
        words = (record.attention or {})["image_to_text"]
        weights = [float(word["weight"]) for word in words]
        low, high = min(weights), max(weights) or 1
        return [
            ShadedWord(record.text[int(word["start"]) : int(word["end"])], weight, 0.7 * (weight - low) / high)
            for word, weight in zip(words, weights, strict=True)
        ]
    return []


def _figures(record: Record, gold: Record | None, side: int) -> list[Figure]:
    """Return the picture of a post, or of a dialogue that is sarcastic or has been searched for boxes."""
    is_of_interest = isinstance(record, Post) or record.sarcastic or record.boxes is not None
    if record.picture_source is None or not is_of_interest:
        return []
    heat = None
    with suppress(KeyError, TypeError, ValueError):
        heat = [[float(weight) for weight in row] for row in (record.attention or {})["text_to_image"]]
    return figures(record.picture_source, record.boxes or [], (gold.boxes if gold else None) or [], heat, side)
