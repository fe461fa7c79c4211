"""A chat as WhatsApp exports it, on Android or iOS."""

import re
from collections.abc import Iterator

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.entry import Entry, Source

_TIME = r"\d{1,4}[./-]\s?\d{1,2}[./-]\s?\d{1,4}\.?,?\s\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[ap]\.?\s?m\.?)?"
OPENING = re.compile(rf"[\u200e\u200f]?(?:\[({_TIME})\]\s|({_TIME})\s[-–]\s)(.*)", re.IGNORECASE | re.DOTALL)

_SAID = re.compile(r'([^:"“\n]{1,60}):(?:\s|$)(.*)', re.DOTALL)  # a system line may quote a subject with a colon
_NO_WORDS = re.compile(r"\u200e.*|<[^<>]+>|(This message was deleted|You deleted this message)\.?", re.DOTALL)
_EDITED = re.compile(r"\s*\u200e?<This message was edited>$")


def read_whatsapp(source: Source, file: TextFile) -> Iterator[Entry]:
    """One dialogue, whose turns keep their ``time`` as it was written."""
    turns: list[dict[str, str]] = []
    for time, message in _messages(file):
        said = _SAID.fullmatch(message.strip())
        if said and not _NO_WORDS.fullmatch(said[2]):
            speaker = said[1].strip("\u200e\u202a\u202c\u202f~ ")
            turns.append({"speaker": speaker, "text": _EDITED.sub("", said[2]), "time": time})
        else:
            source.repairs["WhatsApp system lines and attachments, which are no turns"] += 1
    yield Entry(source.name, {"turns": turns}, is_conversation=True)


def _messages(file: TextFile) -> Iterator[tuple[str, str]]:
    time, lines = "", list[str]()
    for line in file.lines():
        if opening := OPENING.fullmatch(line):
            if time:
                yield time, "".join(lines)
            time, lines = opening[1] or opening[2], [opening[3]]
        else:
            lines.append(line)
    yield time, "".join(lines)
