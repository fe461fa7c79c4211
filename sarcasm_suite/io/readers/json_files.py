"""JSON Lines, and JSON documents: a list of records, an object of records by id, or one record."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers import labelling_tools
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.records import Fields, names, values

_WRAPPERS = {"data", "records", "dialogues", "posts", "items", "predictions", "examples"}


def read_json(source: Source, file: TextFile) -> Iterator[Entry]:
    if _is_json_lines(file):
        return read_items(source, lambda: (Item(file.line(number), "", item) for number, item in file.json_lines()))
    items = list(_document(source, file))
    return read_items(source, lambda: items)


def _is_json_lines(file: TextFile) -> bool:
    """Whether an early line is a whole object at the margin, with more lines around it."""
    lines = list(islice(filter(str.strip, file.lines(limits.JSON_DOCUMENT_BYTES)), 3))
    if len(lines) < 2 or lines[0].strip() in ("{", "["):
        return False
    return any(re.fullmatch(r"\{.*\}", line.strip(), re.DOTALL) for line in lines if not lines[0].startswith("["))


def _document(source: Source, file: TextFile) -> Iterator[Item]:
    documents = file.json_values()
    content = _unwrap(documents[0], source) if len(documents) == 1 else documents
    if isinstance(content, dict):
        yield from (Item(source.name, key, item) for key, item in content.items())
    else:
        yield from (Item(f"{source.name}, record {number}", "", item) for number, item in enumerate(content, 1))


def _unwrap(content: object, source: Source) -> Sequence[object] | Fields:
    if isinstance(content, list):
        is_chat = content and all(isinstance(each, dict) and each.keys() == {"role", "content"} for each in content)
        return [content] if is_chat else content
    if not isinstance(content, dict):
        return [content]
    if labelling_tools.is_coco(content):
        return labelling_tools.coco_posts(content)
    own = {names.field_for(name, source.columns) for name in content}
    if own & {"id", *names.TEXT_FIELDS} or content.keys() & {"target_utterance", "annotations", "read_as"}:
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
