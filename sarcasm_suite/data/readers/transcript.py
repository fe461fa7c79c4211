"""Typed transcripts: ``Name: words`` lines, with an empty line between dialogues."""

import re
from collections.abc import Iterator
from itertools import groupby

from sarcasm_suite.data.readers.entry import Entry, Source
from sarcasm_suite.data.readers.text_files import TextFile
from sarcasm_suite.data.records import Turn

# Up to four words, perhaps a stage direction, and a colon; but not a time (10:30), an address (https://) or a smiley.
_NAME_WORD = r"[^\s:：,!?\";(]+"
_SPOKEN = re.compile(
    rf"\s*(?:[-*•]\s+)?((?:{_NAME_WORD}[^\S\n]+){{0,3}}{_NAME_WORD})\s*(\([^()]*\))?\s*[:：](?!//|[-)(DP]+(?:\s|$))"
)
_CLOCK = re.compile(r"\d:\d")
_TIME_STAMP = re.compile(r"\s*[\[(]?\d{1,2}:\d\d(?::\d\d)?[\])]?\s+")


def split_speaker(line: str) -> Turn | None:
    """The turn that a line opens, or None if it names no speaker."""
    if stamp := _TIME_STAMP.match(line):
        line = line[stamp.end() :]
    found = _SPOKEN.match(line[:200])
    if not found or len(found[1]) > 40 or _CLOCK.match(line, found.end() - 2):
        return None
    return Turn(found[1], f"{found[2] or ''} {line[found.end() :].strip()}".strip())


def parse_turns(text: str) -> list[Turn]:
    """A line without a name continues a named turn, and is otherwise a turn of its own."""
    turns: list[Turn] = []
    for line in filter(str.strip, re.split(r"\r\n?|\n", text)):
        if turn := split_speaker(line):
            turns.append(turn)
        elif turns and turns[-1].speaker:
            turns[-1] = Turn(turns[-1].speaker, f"{turns[-1].text} {line.strip()}".strip())
        else:
            turns.append(Turn("", line.strip()))
    return turns


def read_transcript(source: Source, file: TextFile) -> Iterator[Entry]:
    """One dialogue a block. If every block is a single named line, the file is one double-spaced dialogue."""
    if all("\n" not in block and split_speaker(block) for _, block in _blocks(file)):
        blocks = list(_blocks(file))
        if len(blocks) > 1:
            source.repairs["Double-spaced transcripts read as one dialogue"] += 1
        yield Entry(source.line(blocks[0][0]), {"turns": "\n".join(block for _, block in blocks)})
        return
    for number, block in _blocks(file):
        yield Entry(source.line(number), {"turns": block})


def read_lines(source: Source, file: TextFile) -> Iterator[Entry]:
    """Plain text, one record a line."""
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield Entry(source.line(number), {"text": line.rstrip("\n")})


def _blocks(file: TextFile) -> Iterator[tuple[int, str]]:
    for filled, group in groupby(enumerate(file.lines(), 1), key=lambda pair: bool(pair[1].strip())):
        if filled:
            lines = list(group)
            yield lines[0][0], "".join(line for _, line in lines).strip()
