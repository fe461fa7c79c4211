"""``Name: words`` lines, as turns."""

import re

from sarcasm_suite.records.parts import Turn

# Up to four words, perhaps a stage direction, and a colon; but not a time (10:30), an address (https://) or a smiley.
_NAME_WORD = r"[^\s:：,!?\";(]+"
_SPOKEN = re.compile(
    rf"\s*(?:[-*•]\s+)?((?:{_NAME_WORD}[^\S\n]+){{0,3}}{_NAME_WORD})\s*(\([^()]*\))?\s*[:：](?!//|[-)(DP]+(?:\s|$))"
)
# Words that open a remark, and name nobody.
_HEADING = re.compile(
    r"(update|edit|breaking( news)?|news|(pro |top |life )?tip|(side )?note( to self)?|p\.?p?\.?s\.?|n\.?b\.?"
    r"|fyi|psa|pov|source|link|reminder|warning|spoilers?( alert)?|(fun )?fact|hint|translation|example|disclaimer"
    r"|correction|(good|bad) news|plot twist|unpopular opinion"
    r"|pros?|cons?|verdict|summary|bottom line|subject|re|step)( #?\d+)?",
    re.IGNORECASE,
)
# What a review rates, as in "Price: fine". A text with such a line is one post, and no transcript.
_ASPECT = re.compile(
    r"(\w+ )?(sound|price|cost|value|quality|battery|life|delivery|shipping|packaging|design|size|fit|comfort|colou?r"
    r"|taste|smell|flavou?r|food|drinks?|location|rooms?|cleanliness|atmosphere|ambien?ce|screen|display|camera|speed"
    r"|performance|build|material|weight|durability|setup|installation|software|graphics|plot|story|acting|music"
    r"|overall|rating|score|stars|likes?|dislikes?|positives?|negatives?|issue|problem|result|conclusion|title|product)",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?:[^\W\d][\w'’.-]*,? ){0,3}(?:[^\W\d][\w'’-]*|\d{1,2}|[A-Z]\.)(?: \([^()]+\))?")
_PARTICLES = ("van", "von", "der", "den", "de", "da", "del", "di", "la", "le", "bin", "al")
_CLOCK = re.compile(r"\d:\d")
_TIME_STAMP = re.compile(r"\s*[\[(]?\d{1,2}:\d\d(?::\d\d)?[\])]?\s+")


def is_heading(words: str) -> bool:
    """Tell words such as "Update" that open a remark with a colon, and name nobody."""
    return _HEADING.fullmatch(words) is not None


def is_name(words: str) -> bool:
    """Tell whether words that stand alone look like a name, such as "Mia van Dam", "Dam, Lee" or "Speaker 2"."""
    if not _NAME.fullmatch(words.strip()):
        return False
    first, *others = words.split()
    return first[0].isupper() and all(word in _PARTICLES or not word[0].islower() for word in others)


def split_speaker(line: str) -> Turn | None:
    """The turn that a line opens, or None if it names no speaker."""
    if stamp := _TIME_STAMP.match(line):
        line = line[stamp.end() :]
    found = _SPOKEN.match(line[:200])
    if not found or len(found[1]) > 40 or is_heading(found[1]) or _CLOCK.match(line, found.end() - 2):
        return None
    return Turn(found[1], f"{found[2] or ''} {line[found.end() :].strip()}".strip())


def parse_turns(text: str, named: bool = True) -> list[Turn]:
    """A line without a name continues a named turn, and is otherwise a turn of its own.

    ``named`` is false for text from a file that names no speakers, where words before a colon are only words.
    """
    turns: list[Turn] = []
    for line in filter(str.strip, re.split(r"\r\n?|\n", text)):
        if named and (turn := split_speaker(line)):
            turns.append(turn)
        elif turns and turns[-1].speaker:
            turns[-1] = Turn(turns[-1].speaker, f"{turns[-1].text} {line.strip()}".strip())
        else:
            turns.append(Turn("", line.strip()))
    return turns


def turns_of_text(text: str) -> list[Turn]:
    """Read a text that may be a post or a transcript. The text alone decides, so it reads the same everywhere.

    It is a transcript if its first line opens with a name. Otherwise it is one turn, however many lines it has.
    """
    turns = parse_turns(text)
    if turns and turns[0].speaker and not any(_ASPECT.fullmatch(turn.speaker) for turn in turns):
        return turns
    return [Turn("", text)]
