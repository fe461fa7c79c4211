"""The cues of any caption format, to turns with speakers and times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields, Turn, entities
from sarcasm_suite.records.turns import is_heading, split_speaker

_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s+([^<>]+)>")
_LINE_BREAK = re.compile(r"\n|<br\s*/?>|\[br\]|\\N|(?=<v[\s.])")
# Only the tags that captions have, since <sigh> and {sic} are words.
_MARKUP = re.compile(
    r"</?(?:[bciusv]|em|strong|font|span|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>"
    r"|\{\\[^{}]*\}|\{/?[biu]\}|\{[cfsy]:[^{}]*\}",
    re.IGNORECASE,
)
_DASH = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_SOUND = re.compile(r"(\s*(\[[^\[\]]*\]|\([^()]*\)|\*[^*]*\*|[♪♫]))*\s*")  # a cue such as [laughter]
_BRACKETED_NAME = re.compile(r"\[([^\[\]]{1,60})\]\s*:\s*|[\[(](speaker[ _]?\d+)[\])]\s*", re.IGNORECASE)
_LABEL = re.compile(r"([^\s:：][^:：!?]{0,59}?)\s*(?::(?:\s+|$)|：\s*)")
_PART_OF_A_NAME = re.compile(r"\((\w+/[\w/]+|[A-Z][a-z][^()]*)\)$")  # (she/her) or (Acme), but not (sighs)
_WORDS_IN_A_NAME = 3
_ELLIPSIS = ("...", "…")
_LONGEST_PAUSE, _LONGEST_TURN = 2.0, 15.0  # seconds, within which cues can be one sentence
_INSTANT = 0.05  # seconds


@dataclass(frozen=True)
class Cue:
    """What is shown from ``start`` to ``end``, in seconds. ``text`` still has its tags and line breaks."""

    start: float
    end: float
    text: str
    speaker: str = ""


class _Line(NamedTuple):
    voice: str
    words: str


class _Shown(NamedTuple):
    cue: Cue
    lines: list[_Line]


@dataclass
class _TimedTurn:
    speaker: str
    text: str
    start: float
    end: float


def timed_turns(cues: Iterable[Cue], source: Source) -> list[Fields]:
    """Return the turns. A cue with two speakers is two, and a sentence that runs over several cues is one."""
    shown = [_Shown(cue, _lines(cue)) for cue in sorted(map(_within_the_film, cues), key=lambda cue: cue.start)]
    shown = [each for each in shown if each.lines]
    if _is_rolling(shown):
        shown = list(_without_repeats(shown, source))
    names = _display_names(shown)
    turns: list[_TimedTurn] = []
    for each in shown:
        for turn, is_marked in _parts(each, names):
            if _SOUND.fullmatch(turn.text):
                source.repairs["Subtitles with no words, such as [music], which are no turns"] += 1
            elif turns and not is_marked and _continues(turns[-1], turn):
                said = turns[-1].text.rstrip(".…") if turns[-1].text.endswith(_ELLIPSIS) else turns[-1].text
                turns[-1].text, turns[-1].end = f"{said} {turn.text.lstrip('.… ')}", turn.end
            else:
                turns.append(turn)
    return list(map(asdict, turns))


def _within_the_film(cue: Cue) -> Cue:
    """Subtitles that were shifted may start before the film does."""
    start = max(cue.start, 0.0)
    return replace(cue, start=round(start, 3), end=round(max(cue.end, start), 3))


def _lines(cue: Cue) -> list[_Line]:
    lines = []
    for line in _LINE_BREAK.split(cue.text):
        voice = _VOICE.match(line)
        words = " ".join(entities.decode(_MARKUP.sub("", line)).replace("\\h", " ").split())
        if voice or words:
            lines.append(_Line(entities.decode(voice[1]).strip() if voice else "", words))
    return lines


def _is_rolling(shown: Sequence[_Shown]) -> bool:
    """Tell captions that scroll, as YouTube's automatic ones do: each cue opens with the line that was below."""
    scrolled = 0
    for before, after in pairwise(shown):
        if abs(after.cue.start - before.cue.end) <= _INSTANT and (repeated := _repeated_lines(before, after)):
            if after.cue.end - after.cue.start <= _INSTANT:
                return True
            scrolled += repeated < len(after.lines)
    return 2 * scrolled > len(shown) - 1


def _repeated_lines(before: _Shown, after: _Shown) -> int:
    """Count the lines at the top of a cue that were at the bottom of the one before it."""
    is_instant = after.cue.end - after.cue.start <= _INSTANT
    is_bottom_line = len(after.lines) > 1 or not after.cue.text.partition("\n")[0].strip()
    has_new_line = not is_instant and (is_bottom_line or after.cue.start - before.cue.end > _INSTANT)
    most = len(after.lines) - has_new_line
    return next((count for count in range(most, 0, -1) if before.lines[-count:] == after.lines[:count]), 0)


def _without_repeats(shown: Sequence[_Shown], source: Source) -> Iterator[_Shown]:
    yield from shown[:1]
    for before, after in pairwise(shown):
        repeated = _repeated_lines(before, after)
        source.repairs["Lines that scrolling captions show again, which are read once"] += repeated
        if lines := after.lines[repeated:]:
            yield _Shown(after.cue, lines)


def _display_names(shown: Sequence[_Shown]) -> set[str]:
    """Return the names of a file most of whose cues open with one. A meeting's are as people typed them."""
    openings = (_LABEL.match(_without_dash(each.lines[0].words)) for each in shown if not each.lines[0].voice)
    labels = Counter(found[1] for found in openings if found and not is_heading(found[1]))
    if labels.total() < 2 or 2 * labels.total() < len(shown):
        return set()
    return {label for label, times in labels.items() if times > 1 or _could_be_name(label)}


def _could_be_name(label: str) -> bool:
    words = re.sub(r"\(.*\)", "", label).split()
    return len(words) <= _WORDS_IN_A_NAME or not (words[0].islower() or words[-1].islower())


def _without_dash(words: str) -> str:
    return words[dash.end() :] if (dash := _DASH.match(words)) else words


def _named(words: str, display_names: set[str]) -> Turn | None:
    """Return the turn that a line opens, or None if it names no speaker."""
    if bracketed := _BRACKETED_NAME.match(words):
        return Turn(bracketed[1] or bracketed[2], words[bracketed.end() :])
    label, typed = _LABEL.match(words), split_speaker(words)
    if label and label[1] in display_names and (not typed or _PART_OF_A_NAME.search(label[1])):
        return Turn(label[1], words[label.end() :])
    if typed and label and label[1] in display_names:
        return typed
    if typed and all(word[0].isupper() or word[0].isdigit() for word in typed.speaker.split()):
        return typed
    return None  # as in "Here is the thing: ..."


def _parts(shown: _Shown, display_names: set[str]) -> list[tuple[_TimedTurn, bool]]:
    """Return what each speaker of a cue says, and whether a dash marks it as a new turn."""
    cue = shown.cue
    parts: list[tuple[_TimedTurn, bool]] = []
    for voice, line in shown.lines:
        words = _without_dash(line)
        has_dash = words != line
        named = None if voice or cue.speaker else _named(words, display_names)
        if parts and not (voice or has_dash or named):
            parts[-1][0].text = f"{parts[-1][0].text} {words}".strip()
        else:
            speaker, words = named or (voice or cue.speaker, words)
            parts.append((_TimedTurn(speaker, words, cue.start, cue.end), has_dash))
    return parts


def _continues(before: _TimedTurn, turn: _TimedTurn) -> bool:
    near = turn.start - before.end <= _LONGEST_PAUSE and turn.end - before.start <= _LONGEST_TURN
    is_open = before.text.endswith(_ELLIPSIS) or before.text.rstrip("\"'”’)")[-1:] not in ".!?。！？।"
    goes_on = turn.text[0].islower() or turn.text.startswith(_ELLIPSIS) or before.text.endswith(",")
    return near and is_open and goes_on and turn.speaker in ("", before.speaker)
