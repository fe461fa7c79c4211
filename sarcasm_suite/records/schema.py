"""Loose fields from any reader, to a checked record. Raises ``ValueError`` with the cause."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sarcasm_suite._utils.text_files import parse_json
from sarcasm_suite.errors import argument
from sarcasm_suite.records import names, values
from sarcasm_suite.records.flat_columns import without_flat_columns
from sarcasm_suite.records.parts import Box, Fields, Kind, Label, Labels, Span, Turn
from sarcasm_suite.records.turns import parse_turns, turns_of_text
from sarcasm_suite.records.types import FORMAT_VERSION, Dialogue, Post, Record

T = TypeVar("T")
AnyRecord = TypeVar("AnyRecord", bound=Record)

_DIALOGUE_FIELDS = {"turns", "dialogue", "dialogue_id", "speaker", "context", "explanation", "audio", "video"}


def kind_of(fields: Mapping[str, object] | set[str]) -> Kind:
    """Whether these fields describe a dialogue or a post."""
    if "turns" not in fields and any(name in fields for name in ("image", "targets", "boxes")):
        return "posts"
    return "dialogues" if _DIALOGUE_FIELDS.intersection(fields) else "posts"


def build(fields: Mapping[str, object], kind: Kind, folder: Path, repairs: Counter[str], named: bool = True) -> Record:
    """Make a record. Paths are taken from ``folder``, and fields that we don't know pass through.

    ``named`` says whether ``text`` and ``context`` may open with a speaker's name.
    """
    values.check_size(fields)
    rest: Fields = dict(fields)
    version = _take(rest, "format_version", values.number) or FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade")

    def path(value: object, field: str) -> Path:
        return folder / Path(values.prose(value, field).replace("\\", "/"))

    common: Fields = {
        "id": _take(rest, "id", values.prose) or "",
        "split": _take(rest, "split", lambda value, _: values.split(value)),
        "group": _take(rest, "group", values.prose),
        "labels": take_labels(rest),
        "scores": take_scores(rest),
    }
    common |= _take_marks(rest)
    for name in ("audio", "video") if kind == "posts" else ():  # a dialogue's files pass through a post
        if isinstance(rest.get(name), str) and rest[name].strip():
            rest[name] = str(path(rest[name], name))
    if kind == "posts":
        if rest.get("text") is None and "turns" in rest and "targets" in rest:  # they lie in the last turn
            rest["text"] = take_turns(dict(rest), named)[-1].text
        if rest.get("text") is None:
            raise ValueError("it is a dialogue, and posts are needed" if "turns" in rest else "it has no text")
        text = values.text(rest.pop("text"), "text")
        if "target" in rest and "targets" not in rest:
            rest["targets"] = rest.pop("target")
        image = _take(rest, "image", path)
        targets = _take(rest, "targets", lambda value, _: parse_spans(value, text, repairs))
        boxes = _take(rest, "boxes", lambda value, _: parse_boxes(value, repairs))
        if not text.strip() and image is None:
            repairs["Posts with no text and no picture"] += 1
        common["explanation"] = _take(rest, "explanation", values.prose)
        return _finished(Post(text, image=image, targets=targets, boxes=boxes, extra=rest, **common))

    turns = take_turns(rest, named)
    common |= {name: _take(rest, name, values.prose) for name in ("explanation", "english_explanation", "target")}
    common |= {name: _take(rest, name, path) for name in ("audio", "video")}
    start, end = _take(rest, "start", values.seconds), _take(rest, "end", values.seconds)
    if start is not None and end is not None and end < start:
        raise ValueError(f"end ({end:g} s) is before start ({start:g} s)")
    if not any(turn.text.strip() for turn in turns):
        repairs["Dialogues with no text in any turn"] += 1
    # A dialogue can do without these three, so a field that only has such a name stays the user's.
    common["image"] = _take_if_fitting(rest, "image", path)
    common["targets"] = _take_if_fitting(rest, "targets", lambda value, _: parse_spans(value, turns[-1].text, repairs))
    common["boxes"] = _take_if_fitting(rest, "boxes", lambda value, _: parse_boxes(value, repairs))
    return _finished(Dialogue(turns, start=start, end=end, extra=rest, **common))


def _take_marks(rest: Fields) -> Fields:
    """Remove and return what a model or a reviewer added. A field of such a name but another shape is the user's."""
    marks: Fields = {}
    for name in rest.keys() & {"gold", "previous", "before_review", "attention", "gates", "models"}:
        marks[name] = _take_if_fitting(rest, name, _object)
    for name in rest.keys() & {"analysis_note", "sarcastic_sentence", "surface_sentiment"}:
        marks[name] = _take_if_fitting(rest, name, values.text)
    if marks.get("models") and "theme" in rest:  # where no model has answered, it is the user's own
        marks["theme"] = _take_if_fitting(rest, "theme", values.text)
    for name in rest.keys() & {"reviewed", "explanation_applies"}:
        marks[name] = _take_if_fitting(rest, name, _truth)
    return marks


def _finished(record: AnyRecord) -> AnyRecord:
    if record.explanation_applies is not None and record.sarcastic is not None:  # the label may have been corrected
        record = replace(record, explanation_applies=record.sarcastic)
    return without_flat_columns(record)


def _object(value: object, field: str) -> Fields:
    found = structured(value)
    held = {"gates": float | int, "models": str, "attention": list}.get(field, object)
    if not isinstance(found, dict) or not all(isinstance(each, held) for each in found.values()):
        raise ValueError(f"{field} is not ours")
    if not isinstance(found.get("labels"), dict | None):
        raise ValueError(f"{field} is not ours")
    return found


def _truth(value: object, field: str) -> bool:
    if (truth := values.truth(value)) is None:
        raise ValueError(f"{field} is neither true nor false")
    return truth


def parse_label(value: object, field: str = "a label") -> Label | list[Label]:
    """One class, or a list of them, also as a cell holds one: in JSON, or as pandas prints it."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = ("'" in value and values.quoted_names(value)) or structured(value)
    if isinstance(value, list):
        return list(dict.fromkeys(values.label(each, field) for each in value))
    return values.label(value, field)


def take_labels(rest: Fields) -> Labels | None:
    """Remove ``labels`` and every ``labels.<task>`` from the fields, and return them as one mapping."""
    given = _take(rest, "labels", lambda value, _: structured(value))
    if given is not None and not isinstance(given, dict):
        raise ValueError('labels must be an object such as {"sarcasm": 1}')
    flat = {name.removeprefix("labels."): rest.pop(name) for name in list(rest) if name.startswith("labels.")}
    labels = {
        names.task_name(task): parse_label(value, f"the label {task}")
        for task, value in ((given or {}) | flat).items()
        if not values.is_blank(value)
    }
    return labels or None


def take_scores(rest: Fields) -> dict[str, dict[str, float]] | None:
    return _take(rest, "scores", _scores)


def with_label(record: AnyRecord, task: str) -> AnyRecord:
    """Take a task's label from a field of that name, where a table had it in a column that we don't know."""
    is_view_of_row = record.row is not None and not record.row.table.is_results  # its reader has looked already
    if task not in (record.labels or {}) and not is_view_of_row:
        for name, value in record.extra.items():
            if names.squash(name) == names.squash(task) and isinstance(value, str | int | float | list):
                extra = {other: each for other, each in record.extra.items() if other != name}
                found = {} if values.is_blank(value) else {task: parse_label(value)}
                return replace(record, labels=((record.labels or {}) | found) or None, extra=extra)
    return record


def is_dialogue_id(value: object) -> bool:
    """A ``dialogue`` field holds either a transcript or an id such as ``c12``."""
    return bool(re.fullmatch(r"[\w.-]*\d[\w.-]*", str(value)))


def take_turns(rest: Fields, named: bool) -> list[Turn]:
    """Remove and return the turns: from ``turns``, a transcript, or ``context``, ``speaker`` and ``text``."""
    if not rest.keys() & {"turns", "text"} and is_dialogue_id(rest.get("dialogue", "")):
        raise ValueError(
            f"it has a dialogue's id but no text; name that column with {argument('columns', 'text=NAME')}"
        )
    if "turns" in rest or "text" not in rest:
        field = "turns" if "turns" in rest else "dialogue"
        turns = _take(rest, field, partial(_turns, named=named or isinstance(rest.get(field), str)))
    elif "speaker" in rest or "context" in rest:
        context = _take(rest, "context", partial(_turns, named=named)) or []
        speaker = values.prose(values.speaker(rest.pop("speaker", "")), "speaker")
        text = _take(rest, "text", values.prose) or ""
        turns = context + ([Turn(speaker, text)] if speaker else _said(text, named))
    elif isinstance(rest["text"], str) and not (named and rest["text"].lstrip().startswith('[{"')):
        turns = _said(values.prose(rest.pop("text"), "text"), named)
    else:
        turns = _take(rest, "text", partial(_turns, named=named)) or [Turn("", "")]
    if not turns:
        raise ValueError("it has no turns")
    if own := _take(rest, "turn_fields", lambda value, _: structured(value)):  # as we write them in a table
        if not isinstance(own, list) or len(own) != len(turns) or not all(isinstance(each, dict) for each in own):
            raise ValueError(f"turn_fields must have an object for each of the {len(turns)} turns")
        turns = [Turn(turn.speaker, turn.text, fields) for turn, fields in zip(turns, own, strict=True)]
    return turns


def parse_spans(value: object, text: str, repairs: Counter[str]) -> list[Span]:
    """Targets given as offsets, as words, or as both. Offsets that miss their words are moved if that is safe."""
    items = structured(value)
    if isinstance(items, str):
        items = [items.strip()] if items.strip() in text else [part.strip() for part in re.split("[;|]", items)]
    spans = []
    for item in items if isinstance(items, list) else [items]:
        rest = dict(item) if isinstance(item, dict) else {"text": item}
        if isinstance(item, list) and len(item) == 2:
            rest = {"start": item[0], "end": item[1]}
        start, end, score = (_take(rest, name, values.number) for name in ("start", "end", "score"))
        words = None if rest.get("text") is None else values.text(rest["text"], "a target")
        rest.pop("text", None)
        fits = isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)
        if start is not None and end is not None and fits and words in (None, text[int(start) : int(end)]):
            start, end = int(start), int(end)
        elif words:
            if start is not None:
                repairs["Targets moved to where their words stand"] += 1
            start, end = _find(words, text)
        else:
            raise ValueError(f"the target from {start} to {end} is not within the text's {len(text)} characters")
        spans.append(Span(start, end, text[start:end], score, rest))
    return spans


def parse_boxes(value: object, repairs: Counter[str]) -> list[Box]:
    """Boxes given as objects, as lists of four numbers, or in a cell as ``x1 y1 x2 y2; ...``."""
    items = structured(value)
    if isinstance(items, str):
        items = [re.split(r"[\s,]+", part.strip()) for part in items.split(";")]
    if not isinstance(items, list) or (items and not isinstance(items[0], list | dict)):
        items = [items]
    boxes = []
    for item in items:
        rest = dict(item) if isinstance(item, dict) else {"box": item}
        corners = rest.pop("box", None)
        if not isinstance(corners, list) or len(corners) != 4:
            raise ValueError("a box must be four numbers: left, top, right, bottom")
        left, top, right, bottom = (values.number(corner, "a box's corner") for corner in corners)
        if right < left or bottom < top:
            raise ValueError(f"the box {corners} ends before it starts; give left, top, right, bottom, not a size")
        if right == left or bottom == top:
            repairs["Boxes with no area, which training leaves out"] += 1
        boxes.append(Box((left, top, right, bottom), _take(rest, "score", values.number), rest))
    return boxes


def _take(rest: Fields, field: str, parse: Callable[[Any, str], T]) -> T | None:
    value = rest.pop(field, None)
    return None if values.is_blank(value) else parse(value, field)


def _take_if_fitting(rest: Fields, field: str, parse: Callable[[object, str], T]) -> T | None:
    """Take a field as ``_take`` does, but leave it where it is if it can't be parsed."""
    with suppress(ValueError):
        parsed = None if values.is_blank(value := rest.get(field)) else parse(value, field)
        rest.pop(field, None)
        return parsed
    return None


def structured(value: object) -> Any:
    """A cell that holds JSON, as that JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return parse_json(value)
        except json.JSONDecodeError:
            if re.match(r"\s*[\[{]+\s*[\"']", value):
                raise ValueError(f"the cell {value[:30]!r}... is not valid JSON") from None
    return value


def _scores(value: object, field: str) -> dict[str, dict[str, float]]:
    scores = structured(value)
    if not isinstance(scores, dict) or not all(isinstance(each, dict) for each in scores.values()):
        raise ValueError('scores must be an object such as {"sarcasm": {"0": 0.1, "1": 0.9}}')
    return {task: {name: values.number(p, field) for name, p in each.items()} for task, each in scores.items()}


def _turns(value: object, field: str, named: bool) -> list[Turn]:
    items = structured(value)
    if not isinstance(items, list):
        return parse_turns(values.prose(value, field), named)
    turns: list[Turn] = []
    for item in items:
        if isinstance(item, dict):
            turns += _message(item, len(turns) + 1)
        elif isinstance(item, list | tuple) and len(item) == 2:
            speaker, text = values.prose(item[0], "speaker"), values.prose(item[1], "a turn's text")
            turns.append(Turn(speaker, text, getattr(item, "extra", None)))
        else:
            turns += _said(values.prose(item, "a turn"), named)
    return turns


def _said(text: str, named: bool) -> list[Turn]:
    """One person's words stay one turn, however many lines they have, unless they are a transcript."""
    return turns_of_text(text) if named else [Turn("", text)]


def _message(item: Fields, number: int) -> list[Turn]:
    """A turn given as an object, also as chat tools write one. Their system prompts and tool calls are no turns."""
    known = {field: name for name, field in names.match(filter(_is_of_a_turn, item), {}).items()}
    speaker_key = next((key for key in (known.get("speaker"), "role", "name", "from") if key in item), None)
    text_key = known.get("text", "value")
    speaker, text = item.get(speaker_key or ""), item.get(text_key)
    if speaker_key in ("role", "from") and (speaker in ("system", "developer", "tool") or item.get("tool_calls")):
        return []
    if isinstance(text, list) and all(isinstance(part, dict) for part in text):
        text = "\n".join(str(part["text"]) for part in text if "text" in part)
    if text is None:
        raise ValueError(f"turn {number} has no text")
    extra = {name: value for name, value in item.items() if name not in (speaker_key, text_key, *Turn._fields)}
    for field in filter(known.__contains__, ("start", "end")):
        if (seconds := _take(extra, known[field], values.seconds)) is not None:
            extra[field] = seconds
    return [
        Turn(values.prose("" if speaker is None else speaker, "speaker"), values.prose(text, "a turn's text"), extra)
    ]


def _is_of_a_turn(name: str) -> bool:
    return names.field_for(name, {}) in ("speaker", "text", "start", "end")


def _find(words: str, text: str) -> tuple[int, int]:
    pattern = re.escape(words)
    for attempt in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", pattern):
        found = list(re.finditer(attempt, text))
        if len(found) == 1:
            return found[0].span()
        if found:
            raise ValueError(f"the target {words!r} stands {len(found)} times in the text; give its start and end")
    raise ValueError(f"the target {words!r} is not in the text")
