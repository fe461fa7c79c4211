"""Loose fields from any reader, to a checked record. Raises ``ValueError`` with the cause."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from sarcasm_suite._utils.text_files import parse_json
from sarcasm_suite.data import names, values
from sarcasm_suite.data.records import FORMAT_VERSION, Box, Dialogue, Kind, Label, Post, Record, Span, Turn
from sarcasm_suite.data.turns import parse_turns

T = TypeVar("T")
AnyRecord = TypeVar("AnyRecord", bound=Record)

_DIALOGUE_FIELDS = {"turns", "dialogue", "dialogue_id", "speaker", "context", "explanation", "audio", "video"}


def kind_of(fields: Mapping[str, Any] | set[str]) -> Kind:
    """Whether these fields describe a dialogue or a post."""
    if "turns" not in fields and any(name in fields for name in ("image", "targets", "boxes")):
        return "posts"
    return "dialogues" if _DIALOGUE_FIELDS.intersection(fields) else "posts"


def build(fields: Mapping[str, Any], kind: Kind, folder: Path, repairs: Counter[str]) -> Record:
    """Make a record. Paths are taken from ``folder``, and fields that we don't know pass through."""
    values.check_size(fields)
    rest = dict(fields)
    version = _take(rest, "format_version", values.number) or FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade")

    def path(value: Any, field: str) -> Path:
        return folder / Path(values.prose(value, field).replace("\\", "/"))

    common: dict[str, Any] = {
        "id": _take(rest, "id", values.prose) or "",
        "split": _take(rest, "split", lambda value, _: values.split(value)),
        "group": _take(rest, "group", values.prose),
        "labels": take_labels(rest),
        "scores": take_scores(rest),
    }
    for name in rest.keys() & {"gold", "previous"}:
        if (structured := _take(rest, name, lambda value, _: _structured(value))) is not None:
            rest[name] = structured
    for name in ("audio", "video") if kind == "posts" else ("image",):  # the other kind's files pass through
        if isinstance(rest.get(name), str) and rest[name].strip():
            rest[name] = str(path(rest[name], name))
    if kind == "posts":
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
        return Post(text, image=image, targets=targets, boxes=boxes, extra=rest, **common)

    turns = take_turns(rest)
    common |= {name: _take(rest, name, values.prose) for name in ("explanation", "english_explanation", "target")}
    common |= {name: _take(rest, name, path) for name in ("audio", "video")}
    start, end = _take(rest, "start", values.seconds), _take(rest, "end", values.seconds)
    if start is not None and end is not None and end < start:
        raise ValueError(f"end ({end:g} s) is before start ({start:g} s)")
    if not any(turn.text.strip() for turn in turns):
        repairs["Dialogues with no text in any turn"] += 1
    return Dialogue(turns, start=start, end=end, extra=rest, **common)


def take_labels(rest: dict[str, Any]) -> dict[str, Label] | None:
    """Remove ``labels`` and every ``labels.<task>`` from the fields, and return them as one mapping."""
    given = _take(rest, "labels", lambda value, _: _structured(value))
    if given is not None and not isinstance(given, dict):
        raise ValueError('labels must be an object such as {"sarcasm": 1}')
    flat = {name.removeprefix("labels."): rest.pop(name) for name in list(rest) if name.startswith("labels.")}
    labels = {
        names.task_name(task): values.label(value, f"the label {task}")
        for task, value in ((given or {}) | flat).items()
        if not values.is_blank(value)
    }
    return labels or None


def take_scores(rest: dict[str, Any]) -> dict[str, dict[str, float]] | None:
    return _take(rest, "scores", _scores)


def with_label(record: AnyRecord, task: str) -> AnyRecord:
    """Take a task's label from a field of that name, where a table had it in a column that we don't know."""
    if task not in (record.labels or {}):
        for name, value in record.extra.items():
            if names.squash(name) == names.squash(task) and isinstance(value, str | int | float):
                extra = {other: each for other, each in record.extra.items() if other != name}
                found = {} if values.is_blank(value) else {task: values.label(value)}
                return replace(record, labels=((record.labels or {}) | found) or None, extra=extra)
    return record


def is_dialogue_id(value: Any) -> bool:
    """A ``dialogue`` field holds either a transcript or an id such as ``c12``."""
    return bool(re.fullmatch(r"[\w.-]*\d[\w.-]*", str(value)))


def take_turns(rest: dict[str, Any]) -> list[Turn]:
    """Remove and return the turns: from ``turns``, a transcript, or ``context``, ``speaker`` and ``text``."""
    if not rest.keys() & {"turns", "text"} and is_dialogue_id(rest.get("dialogue", "")):
        raise ValueError("it has a dialogue's id but no text; name that column with --columns text=NAME")
    if "turns" in rest or "text" not in rest:
        turns = _take(rest, "turns" if "turns" in rest else "dialogue", _turns)
    elif "speaker" in rest or "context" in rest:
        context, speaker = _take(rest, "context", _turns) or [], _take(rest, "speaker", values.prose)
        text = _take(rest, "text", values.prose) or ""
        turns = context + ([Turn(speaker or "", text)] if speaker or not text else parse_turns(text))
    else:
        turns = _take(rest, "text", _turns) or [Turn("", "")]
    if not turns:
        raise ValueError("it has no turns")
    return turns


def parse_spans(value: Any, text: str, repairs: Counter[str]) -> list[Span]:
    """Targets given as offsets, as words, or as both. Offsets that miss their words are moved if that is safe."""
    items = _structured(value)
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


def parse_boxes(value: Any, repairs: Counter[str]) -> list[Box]:
    """Boxes given as objects, as lists of four numbers, or in a cell as ``x1 y1 x2 y2; ...``."""
    items = _structured(value)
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


def _take(rest: dict[str, Any], field: str, parse: Callable[[Any, str], T]) -> T | None:
    value = rest.pop(field, None)
    return None if values.is_blank(value) else parse(value, field)


def _structured(value: Any) -> Any:
    """A cell that holds JSON, as that JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return parse_json(value)
        except json.JSONDecodeError:
            if re.match(r"\s*[\[{]+\s*[\"']", value):
                raise ValueError(f"the cell {value[:30]!r}... is not valid JSON") from None
    return value


def _scores(value: Any, field: str) -> dict[str, dict[str, float]]:
    scores = _structured(value)
    if not isinstance(scores, dict) or not all(isinstance(each, dict) for each in scores.values()):
        raise ValueError('scores must be an object such as {"sarcasm": {"0": 0.1, "1": 0.9}}')
    return {task: {name: values.number(p, field) for name, p in each.items()} for task, each in scores.items()}


def _turns(value: Any, field: str) -> list[Turn]:
    items = _structured(value)
    if not isinstance(items, list):
        return parse_turns(values.prose(value, field))
    turns: list[Turn] = []
    for item in items:
        if isinstance(item, dict):
            turn = {known: item[name] for name, known in names.match(item, {}).items()}
            if turn.get("text") is None:
                raise ValueError(f"turn {len(turns) + 1} has no text")
            speaker = turn.get("speaker", item.get("role", item.get("name")))
            item = ["" if speaker is None else speaker, turn["text"]]
        if isinstance(item, list | tuple) and len(item) == 2:
            turns.append(Turn(values.prose(item[0], "speaker"), values.prose(item[1], "a turn's text")))
        else:
            turns += parse_turns(values.prose(item, "a turn")) or [Turn("", "")]
    return turns


def _find(words: str, text: str) -> tuple[int, int]:
    pattern = re.escape(words)
    for attempt in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", pattern):
        found = list(re.finditer(attempt, text))
        if len(found) == 1:
            return found[0].span()
        if found:
            raise ValueError(f"the target {words!r} stands {len(found)} times in the text; give its start and end")
    raise ValueError(f"the target {words!r} is not in the text")
