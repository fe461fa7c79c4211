"""Where in a JSON document its records stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers import coco, paper_layouts
from sarcasm_suite.io.readers.entry import EARLY, Source
from sarcasm_suite.records import Fields, names, values
from sarcasm_suite.records.turns import split_speaker

_WRAPPERS = {"data", "records", "dialogues", "posts", "items", "predictions", "examples", "results", "reviews"}
_DEEPEST_LIST = 4


class Found(NamedTuple):
    """The records, in a list or by their ids, and the user's columns as paths within each."""

    records: Sequence[object] | Fields
    columns: Mapping[str, str]


def find_records(content: object, source: Source) -> Found:
    """Return the records of a document: itself, the values of an object by id, or one of its lists.

    Raises:
        SarcasmError: Several lists could hold them.
    """
    if isinstance(content, list):
        is_chat = content and all(isinstance(each, dict) and each.keys() == {"role", "content"} for each in content)
        return Found([content] if is_chat else content, source.columns)
    if not isinstance(content, dict):
        return Found([content], source.columns)
    if coco.is_coco(content):
        return Found(coco.coco_posts(content), source.columns)
    return _named_list(content, source) or Found(_in_object(content, source), source.columns)


def _named_list(content: Fields, source: Source) -> Found | None:
    """Return the list that a path such as ``reviews.body`` leads through."""
    steps = source.columns.get("text", "").split(".")
    for depth in range(1, len(steps)):
        prefix = ".".join(steps[:depth])
        inner = next(iter(names.nested(content, prefix)), None)
        if isinstance(inner, list) and not steps[depth].isdecimal():
            return Found(inner, {field: path.removeprefix(f"{prefix}.") for field, path in source.columns.items()})
    return None


def _in_object(content: Fields, source: Source) -> Sequence[object] | Fields:
    if content.keys() & {"target_utterance", "annotations", "read_as"} or _is_record(content, source):
        return [content]
    if content and all(values.split(name) in values.SPLITS and isinstance(content[name], list) for name in content):
        return [
            {"split": name, **item} if isinstance(item, dict) else item for name in content for item in content[name]
        ]
    wrapped = [inner for name, inner in content.items() if name.lower() in _WRAPPERS and isinstance(inner, list | dict)]
    if not source.needs_text:
        return wrapped[0] if wrapped else content
    if wrapped and isinstance(wrapped[0], dict) and _is_by_id(wrapped[0], source):
        return wrapped[0]
    if not wrapped and _is_by_id(content, source):
        return content
    if (chosen := _only_list(content, source)) is not None:
        return chosen
    if wrapped:
        return wrapped[0] if isinstance(wrapped[0], list) else _in_object(wrapped[0], source)
    if len(content) == 1 and isinstance(only := next(iter(content.values())), list):
        return only
    return content if all(isinstance(inner, dict | list) for inner in content.values()) else [content]


def _is_record(content: Fields, source: Source) -> bool:
    """Tell one record from an answer such as ``{"message": "OK", "data": [...]}``, which holds many."""
    fields = {names.field_for(name, source.columns): inner for name, inner in content.items()}
    if not source.needs_text:
        return bool(fields.keys() & {"id", *names.TEXT_FIELDS})
    if any(_holds_texts(inner, source) for name, inner in content.items() if name.lower() in _WRAPPERS):
        return "turns" in content
    turns = _objects(fields.get("turns") or fields.get("dialogue"))
    if any(names.nested(turn, path) for turn in turns for path in source.columns.values()):
        return all(names.nested(content, path) for path in source.columns.values())
    if any(names.field_for(name, {}) == "turns" for turn in turns for name in turn):  # a list of conversations
        return False
    is_bare_list = turns and "turns" not in content and fields.keys() <= {None, "turns"}
    if is_bare_list and not any(_names_its_speaker(turn) or turn.keys() & {"name", "from"} for turn in turns):
        return False
    if isinstance(fields.get("text"), dict) or ("text" in fields and _objects(fields["text"])):
        return "text" in content
    return _has_text(content, source)


def _is_by_id(content: Fields, source: Source) -> bool:
    """Tell an object whose keys are ids, and each of whose values is a record or the turns of one."""
    inner = list(content.values())[:EARLY]
    if all(isinstance(each, dict) for each in inner):
        return 2 * sum(_has_text(each, source) for each in inner) > len(inner)
    if not all(isinstance(each, list) for each in inner) or "text" in source.columns:
        return False
    turns = [turn for each in inner for turn in each]
    if all(re.search(r"\d", key) for key in content):
        return not any(isinstance(turn, dict) and not _could_be_turn(turn) for turn in turns)
    return bool(turns) and all(map(_names_its_speaker, turns)) if len(inner) == 1 or _objects(turns) else True


def _could_be_turn(item: Fields) -> bool:
    return _names_its_speaker(item) or all(names.field_for(key, {}) or key == "name" for key in item)


def _names_its_speaker(turn: object) -> bool:
    if isinstance(turn, dict):
        return any(key == "role" or names.field_for(key, {}) == "speaker" for key in turn) or {"from", "value"} <= {
            *turn
        }
    return split_speaker(turn) is not None if isinstance(turn, str) else isinstance(turn, list)


def _only_list(content: Fields, source: Source) -> list[object] | None:
    """Return the one list of objects that have a text, or else the only list of objects that there is."""
    lists = dict(_lists(content))
    with_text = [path for path, items in lists.items() if _holds_texts(items, source)]
    chosen = [path for path in with_text if path.lower() in _WRAPPERS] or with_text
    if not chosen and (len(lists) == 1 or not all(isinstance(inner, dict) for inner in content.values())):
        chosen = list(lists)
    if len(chosen) > 1:
        first = _objects(lists[chosen[0]])[0]
        text = source.columns.get("text") or next((key for key in first if names.field_for(key, {}) == "text"), "NAME")
        raise SarcasmError(
            f"{source.name} has several lists ({some(chosen)}). The objects of the first have the keys "
            f"{some(names.paths(first), 30)}. Name a list and its text, as in "
            f"{argument('columns', f'text={chosen[0]}.{text}')}."
        )
    return lists[chosen[0]] if chosen else None


def _lists(content: Fields, depth: int = _DEEPEST_LIST) -> Iterator[tuple[str, list[object]]]:
    for name, inner in content.items():
        if _objects(inner):
            yield name, inner
        elif isinstance(inner, dict) and depth > 1:
            yield from ((f"{name}.{path}", items) for path, items in _lists(inner, depth - 1))


def _objects(value: object) -> list[Fields]:
    """Return the objects among a list's first items."""
    return [item for item in value[:EARLY] if isinstance(item, dict)] if isinstance(value, list) else []


def _holds_texts(value: object, source: Source) -> bool:
    return any(_has_text(item, source) for item in _objects(value))


def _has_text(item: Fields, source: Source) -> bool:
    if paper_layouts.is_published(item) or "read_as" in item:
        return True
    if any(names.nested(item, source.columns[field]) for field in names.TEXT_FIELDS & source.columns.keys()):
        return True
    return any(names.field_for(name, source.columns) in names.TEXT_FIELDS for name in item)
