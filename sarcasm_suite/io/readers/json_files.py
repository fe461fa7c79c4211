"""JSON Lines and JSON documents: a chat program's export, a transcription, or records."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers import chat_json, label_studio, whisper
from sarcasm_suite.io.readers.conversations import conversation
from sarcasm_suite.io.readers.cues import timed_turns
from sarcasm_suite.io.readers.entry import EARLY, Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.io.readers.json_documents import Found, find_records


def read_json(source: Source, file: TextFile) -> Iterator[Entry]:
    return _read_lines(source, file) if _is_json_lines(file) else _read_document(source, file)


def _is_json_lines(file: TextFile) -> bool:
    """Whether an early line is a whole object at the margin, with more lines around it."""
    lines = list(islice(filter(str.strip, file.lines(limits.JSON_DOCUMENT_BYTES)), 3))
    if len(lines) < 2 or lines[0].strip() in ("{", "[") or lines[0].rstrip().endswith("["):
        return False
    return any(re.fullmatch(r"\{.*\}", line.strip(), re.DOTALL) for line in lines if not lines[0].startswith("["))


def _read_lines(source: Source, file: TextFile) -> Iterator[Entry]:
    early = [item for _, item in islice(file.json_lines(), EARLY)]
    if program := chat_json.program_of(source, [early]):
        return chat_json.read_chats(source, [[item for _, item in file.json_lines()]], program)
    return read_items(source, lambda: (Item(file.line(number), "", item) for number, item in file.json_lines()))


def _read_document(source: Source, file: TextFile) -> Iterator[Entry]:
    documents = file.json_values()
    content = documents[0] if len(documents) == 1 else documents
    chats = chat_json.chats_of(content)
    if program := chat_json.program_of(source, chats):
        return chat_json.read_chats(source, chats, program)
    if source.needs_text and not source.columns and (segments := whisper.segments_of(content)):
        return conversation(source, timed_turns(whisper.read_segments(source, segments), source))

    records, columns = find_records(content, source) if len(documents) == 1 else Found(documents, source.columns)
    if isinstance(records, dict):
        items = [Item(source.name, key, item) for key, item in records.items()]
    else:
        replaced = set() if source.keep_rows else label_studio.replaced_annotations(records, source)
        numbered = [(number, item) for number, item in enumerate(records) if number not in replaced]
        items = [Item(f"{source.name}, record {number + 1}", "", item) for number, item in numbered]
    return read_items(replace(source, columns=columns), lambda: items)
