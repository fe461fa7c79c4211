"""Typed transcripts: ``Name: words`` lines, with an empty line between dialogues."""

from collections.abc import Iterator
from itertools import groupby

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records.turns import split_speaker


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
    """Plain text, one record a line. If empty lines are skipped, each record says which ``line`` it was."""
    filled = (number for number, line in enumerate(file.lines(), 1) if line.strip())
    skips = any(position != number for position, number in enumerate(filled, 1))
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield Entry(source.line(number), {"text": line.rstrip("\n")} | ({"line": number} if skips else {}))


def _blocks(file: TextFile) -> Iterator[tuple[int, str]]:
    for filled, group in groupby(enumerate(file.lines(), 1), key=lambda pair: bool(pair[1].strip())):
        if filled:
            lines = list(group)
            yield lines[0][0], "".join(line for _, line in lines).strip()
