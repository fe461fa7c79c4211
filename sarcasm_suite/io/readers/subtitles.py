"""SRT, WebVTT, SBV and ASS subtitles, as cues.

Libraries lose words of the files that people really have, or refuse a whole file for one time, so the lines are
read here.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.io.readers.cues import Cue
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records.turns import is_name

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv", ".ttml", ".dfxp")
ODD_CUES = "Cues whose times can't be read, which are left out"

_TIME = r"-?\d{1,4}(?:: ?-?\d{1,3}){1,3}(?:[.,]-?\d{1,9})?"
_SBV_TIME = r"\d{1,2}:\d\d:\d\d\.\d{1,3}"
_TIMINGS = (
    re.compile(rf"(?P<start>{_TIME})\s*(?:--+|[–—]|-(?=> ?\d+: ?\d+:))>\s*(?P<end>{_TIME})(?:\s+\w+:\S+)*"),
    re.compile(rf"(?P<start>{_SBV_TIME}) ?, ?(?P<end>{_SBV_TIME})"),
    re.compile(rf"\[(?P<start>{_TIME}) --?> (?P<end>{_TIME})\](?P<words>.*)"),  # as Whisper prints them
)
_BROKEN_TIMING = re.compile(r"\S*\d:\S*\s*-->.*|\S*\s*-->\s*\d+:\d\S*|\d+:\d\d:\d\d[,.]\d{3}\b[\d\s:,.>-]*")
_UNPADDED = re.compile(r":\d[:.]")
_NOT_A_CUE = re.compile(r"NOTE(\s.*)?|STYLE|REGION|WEBVTT\b.*")
_WEBEX_NAME = re.compile(r'\d+ "(.+)" \(\d+\)')
_NAME_IN_BRACKETS = re.compile(r"[(\[](.+)[)\]]")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}.*?(?=\{[^{}]*\\p0|$)")


@dataclass
class _Block:
    """A line of times, with the cue's number or name above it and all that stands below it."""

    timing: re.Match[str] | None
    identifier: str
    lines: list[str] = field(default_factory=list)


def is_ass(lines: Sequence[str]) -> bool:
    return any(line.strip().lower() in ("[script info]", "[events]") for line in lines[:3])


def has_cues(lines: Sequence[str]) -> bool:
    """Tell SRT, WebVTT and SBV by a file's first filled lines."""
    if re.match(r"\s*WEBVTT\b", lines[0]):
        return True
    timings = [found for line in lines[:12] if (found := _timing(line.strip()))]
    if timings and lines[0].strip().isdecimal():
        return True
    return any(found["start"].count(":") > 1 or "." in found["start"] for found in timings)  # not 10:00 --> 11:00


def read_cues(source: Source, file: TextFile) -> Iterator[Cue]:
    """Yield the cues of an SRT, WebVTT or SBV file."""
    is_vtt = file.head().lstrip().startswith("WEBVTT")
    blocks = _blocks(file.lines(), is_vtt, source)
    timings = [block.timing for block in blocks if block.timing]
    # Teams leaves out every leading zero, so that its 0:0:2.50 is 2 seconds and 50 milliseconds.
    is_teams = any(_UNPADDED.search(timing["start"]) and "." in timing["start"] for timing in timings)
    names = _names_above(blocks, is_bare=is_teams and not is_vtt)
    for block, name in zip(blocks, names, strict=True):
        if block.timing is None:
            source.repairs[ODD_CUES] += 1
            continue
        start, end = (_seconds(block.timing[side], is_teams) for side in ("start", "end"))
        text = "\n".join(_without_notes(block.lines) if is_vtt else block.lines)
        webex = _WEBEX_NAME.fullmatch(block.identifier)
        if name:
            text = text.strip().partition("\n")[2]
        yield Cue(start, end, text, webex[1] if webex else name)


def read_ass(source: Source, file: TextFile) -> Iterator[Cue]:
    """Yield the cues of an ASS or SSA file."""
    columns = _ASS_FIELDS.split(",")
    for line in file.lines():
        kind, _, rest = line.strip().partition(":")
        if kind == "Format" and rest.lower().endswith("text"):
            columns = [name.strip().lower() for name in rest.split(",")]
        elif kind == "Dialogue":
            event = dict(zip(columns, map(str.strip, rest.split(",", len(columns) - 1)), strict=False))
            if "text" in event and all(re.fullmatch(_TIME, event.get(side, "")) for side in ("start", "end")):
                speaker = event.get("name") or event.get("actor", "")
                yield Cue(_seconds(event["start"]), _seconds(event["end"]), ass_text(event["text"]), speaker)
            else:
                source.repairs[ODD_CUES] += 1


def ass_text(text: str) -> str:
    """Return what an ASS event shows. In that format, whatever stands in braces is hidden."""
    return re.sub(r"\{[^{}]*\}", "", _DRAWING.sub("", text)).replace("\\n", "\n")


def _timing(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in _TIMINGS)), None)


def _seconds(time: str, is_teams: bool = False) -> float:
    if "-" in time:
        return 0.0
    clock, _, fraction = time.replace(" ", "").replace(",", ".").partition(".")
    parts = clock.split(":")
    if len(parts) == 4:  # 00:00:01:500
        fraction = parts.pop()
    whole = sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))
    return whole + float(f"0.{fraction.zfill(3) if is_teams else fraction}")


def _blocks(lines: Iterable[str], is_vtt: bool, source: Source) -> list[_Block]:
    """Divide a file at its lines of times. An empty line doesn't end a cue, since words often follow a stray one."""
    blocks = [_Block(None, "")]
    for line in (line.replace("\ufeff", "").strip() for line in lines):
        above = blocks[-1].lines
        timing = _timing(line)
        opens_block = bool(above) and (not above[-1] or above[-1].isdecimal())
        if timing or (opens_block and _BROKEN_TIMING.fullmatch(line)):
            identifier = _take_identifier(blocks[-1], is_vtt, is_first=len(blocks) == 1)
            words = timing and timing.groupdict().get("words")
            blocks.append(_Block(timing, identifier, [words] if words else []))
        else:
            above.append(line)
    if not is_vtt:
        source.repairs["Lines above the first cue, which are no turns"] += sum(map(bool, blocks[0].lines))
    return blocks[1:]


def _take_identifier(before: _Block, is_vtt: bool, is_first: bool) -> str:
    """Remove and return the next cue's number or name, if that is what ends the block before it."""
    lines = before.lines
    last = max((number for number, line in enumerate(lines) if line), default=None)
    if last is None:
        return ""
    touches_times = last == len(lines) - 1
    stands_apart = touches_times and last > 0 and not lines[last - 1]
    if lines[last].isdecimal():
        is_in_numbered_file = before.identifier.isdecimal() and len(before.identifier) < 10
        counts_on = is_in_numbered_file and lines[last] == str(int(before.identifier) + 1)
        is_identifier = is_first or stands_apart or counts_on or (touches_times and is_in_numbered_file)
    else:
        is_identifier = is_vtt and stands_apart
    return lines.pop(last) if is_identifier else ""


def _without_notes(lines: Sequence[str]) -> Iterator[str]:
    """Leave out WebVTT's comments and styles, which stand between cues after an empty line."""
    for number, (_, group) in enumerate(groupby(lines, key=bool)):
        paragraph = list(group)
        if number == 0 or not _NOT_A_CUE.fullmatch(paragraph[0]):
            yield from paragraph


def _names_above(blocks: Sequence[_Block], is_bare: bool) -> list[str]:
    """Return each cue's speaker where most have one as their first line: bare from Teams, in brackets from Meet."""
    names = []
    for block in blocks:
        first, *others = [line for line in block.lines if line] or [""]
        bracketed = _NAME_IN_BRACKETS.fullmatch(first)
        if bracketed and is_name(bracketed[1]) and not bracketed[1].isupper():
            names.append(bracketed[1] if others else "")
        else:
            names.append(first if is_bare and others and not first.startswith("<") else "")
    return names if len(names) > 1 and 2 * sum(map(bool, names)) > len(names) else [""] * len(names)
