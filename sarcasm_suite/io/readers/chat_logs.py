"""Chats and meetings that were saved or copied as text, with a name and a time on each message or above it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields
from sarcasm_suite.records.turns import is_name

_DATE = (
    r"(?:\d{1,4}(?:[./-]\d{1,4}){1,2}|\d{1,2}-[A-Z][a-z]{2}-\d{2,4}|[A-Z][a-z]{2,8} \d{1,2}(?:, \d{4})?"
    r"|Today|Yesterday)"
)
TIME = rf"(?:{_DATE}(?:,? at |,?\s|T))?\d{{1,2}}:\d\d(?::\d\d)?(?:[.,]\d{{1,6}})?Z?(?:\s?[AaPp]\.?[Mm]\b\.?)?+"

_TIME = rf"(?P<time>{TIME})"
_NAME = r"(?P<speaker>[^\s\d:\[(<][^:\t]{0,59}?)"
_WORDS = r"\s*(?P<words>.*)"
_LINES_OF_TITLE = 8
_FURNITURE = re.compile(
    r"={10,}|Exported \d+ message\(s\)|Transcribed by https://otter\.ai|.{1,60} (?:started|stopped) transcription"
)
_ADDED_BY_DISCORD = re.compile(r"\{(?:Attachments|Reactions|Embed|Stickers)\}")
_ZOOM_REACTION = re.compile(r'(?:Reacted to ["“].*["”] with|Removed an? \S+ reaction from) .*')
_ZOOM_REPLY = re.compile(r'Replying to ["“].*["”]:?')


class LogFormat(NamedTuple):
    """How one program opens a message.

    Attributes:
        opening: Matches the line that has the ``speaker``, and perhaps the ``time`` and the ``words``.
        is_line_by_line: Whether a message is one line, so that any other line is the program's own.
        needs_name: Whether the line could be prose, unless its speaker looks like a name.
    """

    opening: re.Pattern[str]
    is_line_by_line: bool = False
    needs_name: bool = False

    def match(self, line: str) -> re.Match[str] | None:
        found = self.opening.fullmatch(line.strip())
        return None if found and self.needs_name and not is_name(found["speaker"]) else found


_NICK = r"[ @+%~&]?(?P<speaker>[\w\[\]\\`^{|}][\w\[\]\\`^{|}.-]{0,31})"
# WhatsApp's lines fit this one too, and have a reader of their own.
TIME_NAME_WORDS = LogFormat(re.compile(rf"[\[(]?{_TIME}[\])]?\s+(?:[-–|]\s+)?{_NAME}:(?!\S){_WORDS}"))
FORMATS = {
    "IRC": LogFormat(re.compile(rf"(?:[\[(]?{_TIME}[\])]?\s+)?<{_NICK}>(?:\s+|$)(?P<words>.*)"), is_line_by_line=True),
    "WeeChat": LogFormat(
        re.compile(rf"(?P<time>\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d)\t{_NICK}\t{_WORDS}"), is_line_by_line=True
    ),
    "Zoom's chat": LogFormat(
        re.compile(rf"{_TIME}\s+From\s++(?P<speaker>[^:]{{1,80}}?)(?:\s[Tt]o\s[^:]{{1,120}})?:{_WORDS}")
    ),
    "Zoom's captions": LogFormat(re.compile(rf"\[(?P<speaker>[^\[\]]{{1,60}})\]\s+{_TIME}")),
    "Teams, Otter or Slack": LogFormat(re.compile(rf"{_NAME}(?:\s{{2,}}|\t){_TIME}")),
    "Discord, copied": LogFormat(re.compile(rf"{_NAME} [—–] {_TIME}")),
    "a time in brackets after the name": LogFormat(re.compile(rf"{_NAME}[,:]?\s+[\[(]{_TIME}[\])](?::{_WORDS})?")),
    "a time before name and words": TIME_NAME_WORDS,
    "a time in brackets before the name": LogFormat(
        re.compile(rf"\[{_TIME}\]\s+(?P<speaker>[\w.#-]+(?: \(pinned\))?)")
    ),
    "a time before the name": LogFormat(re.compile(rf"\[?{_TIME}\]?\s+(?:[-–|]\s+)?{_NAME}"), needs_name=True),
    "a time after the name": LogFormat(re.compile(rf"{_NAME}(?:\s[-–|•·]|:)?\s{_TIME}:?"), needs_name=True),
}
_HTML_TAG = re.compile(r"</\w+>|^\s*<(?:p|br|li|div|b|i|user|url)>")


def log_format(lines: Sequence[str]) -> LogFormat | None:
    """Return the format that fits most of a file's first filled lines, or None if none fits."""
    fitting = {form: count for form in FORMATS.values() if (count := _messages_in(lines, form))}
    return max(fitting, key=fitting.__getitem__, default=None)


def _messages_in(lines: Sequence[str], form: LogFormat) -> int:
    """Count the messages of a format, or return 0 if the lines aren't laid out as it is."""
    openings = [form.match(line) for line in lines]
    found = [opening for opening in openings if opening]
    if form.is_line_by_line:
        lines_with_times = sum(re.search(TIME, line[:50]) is not None for line in lines)
        is_timed = any(opening["time"] for opening in found) and 2 * lines_with_times > len(lines)
        is_dense = 2 * len(found) >= len(lines) and not any(map(_HTML_TAG.search, lines))
        return len(found) if is_timed or (is_dense and len({opening["speaker"] for opening in found}) > 1) else 0
    if not any(openings[:_LINES_OF_TITLE]) or (len(found) < 2 and not (openings[0] and len(lines) == 2)):
        return 0
    wordless = sum(bool(one and after and not one.groupdict().get("words")) for one, after in pairwise(openings))
    is_sparse = 8 * len(found) < len(lines) and not openings[0]
    return 0 if is_sparse or 2 * wordless >= len(found) else len(found)


def read_log(source: Source, file: TextFile, form: LogFormat) -> Iterator[Fields]:
    """Yield the turns, which keep their ``time`` as it was written."""
    for opening, lines in _messages(source, file, form):
        end = next((number for number, line in enumerate(lines) if _ADDED_BY_DISCORD.fullmatch(line)), len(lines))
        words = "\n".join(line for line in lines[:end] if line and not _ZOOM_REPLY.fullmatch(line))
        if words and not _ZOOM_REACTION.fullmatch(words):
            time = {"time": opening["time"]} if opening["time"] else {}
            yield {"speaker": " ".join(opening["speaker"].removesuffix(" (pinned)").split()), "text": words} | time
        else:
            source.repairs["Messages with no words, such as attachments and reactions, which are no turns"] += 1


def _messages(source: Source, file: TextFile, form: LogFormat) -> Iterator[tuple[re.Match[str], list[str]]]:
    opening, lines = None, list[str]()
    for line in filter(None, map(str.strip, file.lines())):
        if found := form.match(line):
            if opening:
                yield opening, lines
            opening, lines = found, [found.groupdict().get("words") or ""]
        elif opening and not form.is_line_by_line and not _is_programs_own(line, opening):
            lines.append(line)
        else:
            source.repairs["Titles and system lines of a chat, which are no turns"] += 1
    if opening:
        yield opening, lines


def _is_programs_own(line: str, opening: re.Match[str]) -> bool:
    """Tell a footer, a time alone, or a line such as "(10:02) Jo has left" in a log whose lines open with a time."""
    if _FURNITURE.fullmatch(line) or re.fullmatch(rf"\[{TIME}\]", line):
        return True
    is_one_line = bool(opening.groupdict().get("words")) and opening.start("time") <= 1
    return is_one_line and re.match(rf"[\[(]{TIME}[\])]|(?=\S*\s?\d+:\d\d:\d\d){TIME}\s", line) is not None
