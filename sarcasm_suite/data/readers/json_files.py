"""JSON Lines, and JSON documents: a list of records, an object of records by id, or one record."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.data import names, values
from sarcasm_suite.data.readers import paper_layouts
from sarcasm_suite.data.readers.entry import Entry, Source
from sarcasm_suite.data.readers.text_column import refuse_names_as_transcripts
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
    lines = ((file.line(number), "", item) for number, item in file.json_lines())
    items = lines if _is_json_lines(file) else _document(source, file)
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
            found = paper_layouts.translate(item, key or str(position), source)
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


def _document(source: Source, file: TextFile) -> Iterator[_Item]:
    documents = file.json_values()
    content = _unwrap(documents[0], source) if len(documents) == 1 else documents
    if isinstance(content, dict):
        yield from ((source.name, key, item) for key, item in content.items())
    else:
        yield from ((f"{source.name}, record {number}", "", item) for number, item in enumerate(content, 1))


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
