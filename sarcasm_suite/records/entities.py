"""HTML entities such as ``&amp;``, which models read decoded, while results keep the text as it was written."""

import html
import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from html.entities import html5
from typing import NamedTuple

from sarcasm_suite.records.parts import Fields, Span, Turn
from sarcasm_suite.records.schema import AnyRecord
from sarcasm_suite.records.types import Post, Record

# Only with its semicolon, or the "&copy=1" of an address would be one. Some sites escape twice, as in "&amp;quot;".
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


class _Decoded(NamedTuple):
    """A decoded text. ``places`` has the written text's offset for each of its characters, and for its end."""

    text: str
    places: list[int]


def decode(text: str) -> str:
    """Return the text with each entity as the character that it stands for."""
    return _ENTITY.sub(_characters, text)


def for_models(record: AnyRecord) -> AnyRecord:
    """Return the record with its words decoded. One without entities is returned itself."""
    if all(decode(turn.text) == turn.text for turn in record.spoken()):
        return record
    return _with_turns(record, [Turn(turn.speaker, decode(turn.text), turn.extra) for turn in record.spoken()])


def for_training(record: AnyRecord) -> AnyRecord:
    """Return the record with its words decoded, and its targets where they then stand."""
    decoded = for_models(record)
    if decoded is record or not record.targets:
        return decoded
    text, places = _with_places(record.text)
    spans = [
        _moved(span, bisect_right(places, span.start) - 1, bisect_left(places, span.end), text)
        for span in record.targets
    ]
    return replace(decoded, targets=spans)


def as_written(prediction: Record, record: Record) -> Record:
    """Return the prediction for ``for_models(record)``, with the record's own words and offsets into those."""
    text, places = _with_places(record.text)
    if prediction.targets:
        spans = [_moved(span, places[span.start], places[span.end], record.text) for span in prediction.targets]
        prediction = replace(prediction, targets=spans)
    if (sentence := prediction.sarcastic_sentence) and (start := text.find(sentence)) >= 0:
        prediction = replace(prediction, sarcastic_sentence=record.text[places[start] : places[start + len(sentence)]])
    return _with_turns(prediction, list(record.spoken()))


def _with_turns(record: AnyRecord, turns: list[Turn]) -> AnyRecord:
    words: Fields = {"text": turns[-1].text} if isinstance(record, Post) else {"turns": turns}
    return replace(record, **words)


def _characters(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};") or entity[0]
    return html5.get(f"{name};", f"&{name};")


def _with_places(written: str) -> _Decoded:
    places, position = list[int](), 0
    for entity in _ENTITY.finditer(written):
        further = len(_characters(entity)) - 1
        places += range(position, entity.start() + 1)
        places += range(entity.end() - further, entity.end())
        position = entity.end()
    return _Decoded(decode(written), [*places, *range(position, len(written) + 1)])


def _moved(span: Span, start: int, end: int, text: str) -> Span:
    return replace(span, start=start, end=end, text=text[start:end])
