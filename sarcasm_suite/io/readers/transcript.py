"""Typed transcripts: ``Name: words`` lines, with an empty line between dialogues."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records.turns import split_speaker

_CLOCK = re.compile(r"\d:\d\d")
_TIME_ALONE = re.compile(r"\d{1,2}:\d\d:\d\d|[\[(]\d{1,2}(:\d\d){1,2}[\])]")


def is_transcript(lines: Sequence[str]) -> bool:
    """Tell whether a file's first filled lines name their speakers."""
    named = [split_speaker(line) is not None for line in lines]
    return 2 * sum(named) >= len(lines) or (named[0] and sum(named) > 1)


def is_typed(lines: Sequence[str]) -> bool:
    """Tell a transcript, in which few turns have a time, from a program's log, in which every one has."""
    named = [line for line in lines if split_speaker(line)]
    timed = [line for line in named if _CLOCK.search(line[:40])]
    return 2 * len(named) >= len(lines) and 2 * len(timed) <= len(named)


def read_transcript(source: Source, file: TextFile) -> Iterator[Entry]:
    """One dialogue a block. If every block is a single named line, the file is one double-spaced dialogue."""
    source.repairs["Lines that are only a time, which are no turns"] += sum(map(_is_time, file.lines()))
    if all("\n" not in block and split_speaker(block) for _, block in _blocks(file)):
        blocks = list(_blocks(file))
        if len(blocks) > 1:
            source.repairs["Double-spaced transcripts read as one dialogue"] += 1
        yield Entry(source.line(blocks[0][0]), {"turns": "\n".join(block for _, block in blocks)})
        return
    for number, block in _blocks(file):
        yield Entry(source.line(number), {"turns": block})


def read_lines(source: Source, file: TextFile) -> Iterator[Entry]:
    """Plain text, one record a line. If empty lines are skipped, each record says which ``line`` it was."""
    filled = (number for number, line in enumerate(file.lines(), 1) if line.strip())
    skips = any(position != number for position, number in enumerate(filled, 1))
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield Entry(source.line(number), {"text": line.rstrip("\n")} | ({"line": number} if skips else {}))


def _is_time(line: str) -> bool:
    return _TIME_ALONE.fullmatch(line.strip()) is not None


def _blocks(file: TextFile) -> Iterator[tuple[int, str]]:
    numbered = ((number, line) for number, line in enumerate(file.lines(), 1) if not _is_time(line))
    for filled, group in groupby(numbered, key=lambda pair: bool(pair[1].strip())):
        if filled:
            lines = list(group)
            yield lines[0][0], "".join(line for _, line in lines).strip()
