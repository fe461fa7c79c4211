"""JSON Lines, and JSON documents: a list of records, an object of records by id, or one record."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sarcasm_suite.data import limits, names, values
from sarcasm_suite.data.readers import published
from sarcasm_suite.data.readers.entry import Entry, Source
from sarcasm_suite.data.readers.text_column import refuse_names_as_transcripts
from sarcasm_suite.data.readers.text_files import TextFile
from sarcasm_suite.data.readers.turn_rows import gather_turns
from sarcasm_suite.errors import SarcasmError

_WRAPPERS = {"data", "records", "dialogues", "posts", "items", "predictions", "examples"}
_Item = tuple[str, str, Any]  # where, key, value


def read_json(source: Source, file: TextFile) -> Iterator[Entry]:
    """One record an item, or one turn an item where they have a dialogue id."""
    fields = next((list(entry.fields) for entry in _entries(source, file) if not entry.fault), list[str]())
    refuse_names_as_transcripts(source, fields, _entries(source, file))
    return gather_turns(source, set(fields), lambda: _entries(source, file), one_conversation=False)


def _entries(source: Source, file: TextFile) -> Iterator[Entry]:
    items = _lines(source, file) if _is_json_lines(file) else _document(source, file)
    for position, (where, key, item) in enumerate(items, 1):
        try:
            if isinstance(item, ValueError):
                raise item
            if isinstance(item, str):
                item = {"text" if source.needs_text else "explanation": item}
            if isinstance(item, list):
                item = {"turns": item}
            if not isinstance(item, dict):
                raise ValueError(f"a record must be an object, not {item!r}")
            found = published.translate(item, key or str(position), source)
            if found is None:
                renamed = names.rename(item, source.columns)
                found = [({"id": key} if key else {}) | {renamed[name]: item[name] for name in item}]
            yield from (Entry(where, fields) for fields in found)
        except (ValueError, SarcasmError) as error:
            yield Entry(where, {"id": key}, str(error))


def _is_json_lines(file: TextFile) -> bool:
    """Whether an early line is a whole object at the margin, with more lines around it."""
    lines = list(islice(filter(str.strip, file.lines(limits.JSON_DOCUMENT_BYTES)), 3))
    if len(lines) < 2 or lines[0].strip() in ("{", "["):
        return False
    return any(re.fullmatch(r"\{.*\}", line.strip(), re.DOTALL) for line in lines if not lines[0].startswith("["))


def _lines(source: Source, file: TextFile) -> Iterator[_Item]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield source.line(number), "", values.parse_json(line)
            except json.JSONDecodeError as error:
                yield source.line(number), "", ValueError(f"not valid JSON ({error.msg}, column {error.pos + 1})")
            except ValueError as error:
                yield source.line(number), "", error


def _document(source: Source, file: TextFile) -> Iterator[_Item]:
    if file.path.stat().st_size > limits.JSON_DOCUMENT_BYTES:
        limit = limits.JSON_DOCUMENT_BYTES // 2**20
        raise SarcasmError(f"{source.name} is over the limit of {limit} MB for a JSON document. Use JSON Lines.")
    text = "".join(file.lines(limits.JSON_DOCUMENT_BYTES))
    try:
        documents = list(_values(text))
    except json.JSONDecodeError as error:
        raise SarcasmError(
            f"{source.line(error.lineno)}: not valid JSON ({error.msg}, column {error.colno})."
        ) from None
    except ValueError as error:
        raise SarcasmError(f"{source.name}: {error}.") from None
    content = _unwrap(documents[0], source) if len(documents) == 1 else documents
    if isinstance(content, dict):
        yield from ((source.name, key, item) for key, item in content.items())
    else:
        yield from ((f"{source.name}, record {number}", "", item) for number, item in enumerate(content, 1))


def _values(text: str) -> Iterator[Any]:
    """One JSON value, or several after each other as `jq` prints them."""
    start = 0
    while start < len(text):
        try:
            yield values.parse_json(text[start:])
            return
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise json.JSONDecodeError(error.msg, text, start + error.pos) from None
            yield values.parse_json(text[start : start + error.pos])
            start += error.pos


def _unwrap(content: Any, source: Source) -> list[Any] | dict[str, Any]:
    if isinstance(content, list):
        return content
    if not isinstance(content, dict):
        return [content]
    own = {names.field_for(name, source.columns) for name in content}
    if own & {"id", *names.TEXT_FIELDS} or "target_utterance" in content:
        return [content]
    for name, inner in content.items():
        if name.lower() in _WRAPPERS and isinstance(inner, list | dict):
            return inner
    if content and all(values.split(name) in values.SPLITS and isinstance(content[name], list) for name in content):
        return [
            {"split": name, **item} if isinstance(item, dict) else item for name in content for item in content[name]
        ]
    by_id = all(isinstance(inner, dict | list) or not source.needs_text for inner in content.values())
    return content if by_id else [content]
