"""SRT, WebVTT and ASS subtitles, as one dialogue whose turns have times."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import Fields
from sarcasm_suite.records.turns import split_speaker

if TYPE_CHECKING:
    from pysubs2 import SSAEvent

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")

_SIGNS = {
    "vtt": re.compile(r"\A\s*WEBVTT\b"),
    "ass": re.compile(r"\A\s*\[Script Info\]", re.IGNORECASE),
    "srt": re.compile(r"\A\s*(\d+\s*\n)?\s*\d+:\d\d:\d\d[,.]\d+ *--> *\d+:\d\d:\d\d"),
}
_VOICE = re.compile(r"<v(?:\.[\w.]+)?\s+([^<>]+)>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>")
_DASH = re.compile(r"(?:[-–—](?![-\d])|>>)\s*")
_SOUND = re.compile(r"(\s*(\[[^\[\]]*\]|\([^()]*\)|\*[^*]*\*|[♪♫]))*\s*")  # a cue such as [laughter]
_ELLIPSIS = ("...", "…")
_LONGEST_PAUSE, _LONGEST_TURN = 2.0, 15.0  # seconds, within which cues can be one sentence


@dataclass
class _Cue:
    speaker: str
    text: str
    start: float
    end: float


def subtitle_format(head: str) -> str | None:
    return next((name for name, sign in _SIGNS.items() if sign.match(head)), None)


def read_subtitles(source: Source, file: TextFile, format_name: str) -> Iterator[Entry]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string("".join(file.lines()), format_name, keep_html_tags=True)
    except (pysubs2.exceptions.Pysubs2Error, ValueError, IndexError) as error:
        raise SarcasmError(f"{source.name} can't be read as {format_name.upper()} subtitles: {error}") from None
    if format_name == "vtt":  # pysubs2 takes the notes and names between cues for more of the cue above
        for event in events:
            event.text = event.text.split(r"\N\N")[0]
    yield Entry(source.name, {"turns": timed_turns(events, source)}, is_conversation=True)


def timed_turns(events: Iterable["SSAEvent"], source: Source) -> list[Fields]:
    """pysubs2 events as turns: a cue with two speakers is two, and a sentence that runs over several cues is one."""
    turns: list[_Cue] = []
    for event in sorted(
        (each for each in events if not each.is_comment and not each.is_drawing), key=lambda e: e.start
    ):
        for cue, is_marked in _parts(event):
            if _SOUND.fullmatch(cue.text):
                source.repairs["Subtitles with no words, such as [music], which are no turns"] += 1
            elif turns and not is_marked and _continues(turns[-1], cue):
                said = turns[-1].text.rstrip(".…") if turns[-1].text.endswith(_ELLIPSIS) else turns[-1].text
                turns[-1].text, turns[-1].end = f"{said} {cue.text.lstrip('.… ')}", cue.end
            else:
                turns.append(cue)
    return list(map(asdict, turns))


def _parts(event: "SSAEvent") -> list[tuple[_Cue, bool]]:
    """What each speaker of an event says, and whether a dash marks it as a new turn."""
    parts: list[tuple[_Cue, bool]] = []
    for line in event.plaintext.replace("<v", "\n<v").split("\n"):
        voice, text = _VOICE.match(line), " ".join(html.unescape(_TAG.sub("", line)).split())
        dash = _DASH.match(text)
        text = text[dash.end() :] if dash else text
        named = None if voice or event.name else split_speaker(text)
        if named and not all(word[0].isupper() or word[0].isdigit() for word in named.speaker.split()):
            named = None  # "Here is the thing: ..."
        if parts and not (voice or dash or named):
            parts[-1][0].text = f"{parts[-1][0].text} {text}".strip()
        elif text or voice:
            speaker, text = named or (html.unescape(voice[1]).strip() if voice else event.name, text)
            parts.append((_Cue(speaker, text, event.start / 1000, event.end / 1000), bool(dash)))
    return parts


def _continues(before: _Cue, cue: _Cue) -> bool:
    near = cue.start - before.end <= _LONGEST_PAUSE and cue.end - before.start <= _LONGEST_TURN
    is_open = before.text.endswith(_ELLIPSIS) or before.text.rstrip("\"'”’)")[-1:] not in ".!?。！？।"
    goes_on = cue.text[0].islower() or cue.text.startswith(_ELLIPSIS) or before.text.endswith(",")
    return near and is_open and goes_on and cue.speaker in ("", before.speaker)
