"""Text files in a layout that we don't read, whose lines must not be taken for posts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.chat_logs import TIME
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records.turns import is_name

_AS_TABLE = "Save the text as JSON Lines, or as a table with a header."
_AS_TURNS = "Save subtitles as SRT, a chat as `Name: words` lines, or posts as a table with a header."


class _Sign(NamedTuple):
    """A file is refused if more than ``share`` of its lines match."""

    what: str
    line: re.Pattern[str]
    share: float


_DATA = (
    _Sign("Python lists or dicts", re.compile(r"""(\[\s*['\d].*,.*\]|\(\s*['"\d].*,.*\)|\{\s*'.*:.*\}),?"""), 0.5),
    _Sign("numbers", re.compile(r"([\s,;]*[-+]?\d[\d.]*+(e[-+]?\d+)?)++"), 0.5),
)
_TRANSCRIPTS = (
    _Sign("times", re.compile(rf"[\[(]?{TIME}(?::\d+)?[\])]?(?:\W{{1,6}}{TIME}(?::\d+)?[\])]?)?"), 0.2),
    _Sign(
        "stamped with times",
        re.compile(
            rf"(?:[\[(]{TIME}[\])]|(?=\S*\d:\d\d:\d\d|[\d./-]{{6}}){TIME}\W|{TIME}(?:\t|\s[-–|])"
            r"|\{\d+\}\{\d*\}|\[\d+\]\[\d*\]).*"  # the frames of MicroDVD and MPL2
        ),
        0.45,
    ),
    _Sign("names with a time", re.compile(rf"(?:(?!(?:at|to|by|is|from|until|since) )\S+ +){{1,4}}{TIME}"), 0.45),
    _Sign("tags", re.compile(r"<[A-Za-z/][^<>]*>.*</[\w:]+>|</[\w:]+>|<[\w:]+ [^<>]*=[^<>]*>.*"), 0.45),
)
_MARKUP_DOCUMENT = re.compile(r"\s*(<\?xml|<!doctype|<html|<sami|\{\\rtf|%PDF-|Scenarist_SCC)", re.IGNORECASE)


def refuse_data(source: Source, lines: Sequence[str]) -> None:
    """Refuse a file whose first filled lines are numbers or Python's values.

    Raises:
        SarcasmError: They are. The message shows one, and says how to save the file.
    """
    _refuse_signs(source, lines, _DATA, _AS_TABLE)


def refuse_unknown_transcript(source: Source, head: str, lines: Sequence[str]) -> None:
    """Refuse lines of times, tags or names. ``lines`` are the first filled lines of the file's ``head``.

    Raises:
        SarcasmError: The file has such lines. The message shows one, and says how to save the file.
    """
    _refuse_signs(source, lines, _TRANSCRIPTS, _AS_TURNS)
    if _has_names_above(head, lines):
        raise _refusal(source, "names", lines[0], "Save the chat as `Name: words` lines.")


def refuse_markup(source: Source, head: str) -> None:
    """Refuse a web page, an XML document and the like.

    Raises:
        SarcasmError: The file opens as one of those.
    """
    if _MARKUP_DOCUMENT.match(head):
        raise _refusal(source, "markup", head.strip().partition("\n")[0], _AS_TURNS)


def _refuse_signs(source: Source, lines: Sequence[str], signs: Sequence[_Sign], remedy: str) -> None:
    for sign in signs:
        found = [line for line in lines if sign.line.fullmatch(line.strip())]
        if len(found) > sign.share * len(lines) and (len(found) > 1 or len(lines) <= 2):
            raise _refusal(source, sign.what, found[0], remedy)


def _has_names_above(head: str, lines: Sequence[str]) -> bool:
    """Tell whether a name stands alone above every paragraph, or on every other line."""
    paragraphs = [paragraph.split("\n") for paragraph in re.split(r"\n\s*\n", head.strip())][: len(lines)]
    if len(paragraphs) > 1 and all(len(each) > 1 and is_name(each[0]) and not is_name(each[1]) for each in paragraphs):
        return True
    names, words = [line.strip() for line in lines[::2]], lines[1::2]
    return len(set(names)) < len(names) and all(map(is_name, names)) and not all(map(is_name, words))


def _refusal(source: Source, what: str, example: str, remedy: str) -> SarcasmError:
    return SarcasmError(
        f"{source.name} has lines that are {what}, such as {example.strip()[:60]!r}, and not posts. {remedy}"
    )
