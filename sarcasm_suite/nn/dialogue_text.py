"""A dialogue as tokens, within a budget. It loses its oldest turns, never the last one."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sarcasm_suite.nn.pretrained import Pieces, Tokenizer
from sarcasm_suite.records import Dialogue, Turn


class Line(NamedTuple):
    text: str
    pieces: Pieces


class Fitted(NamedTuple):
    """``context`` is oldest first. ``dropped`` counts the turns left out."""

    context: list[Line]
    last: Line
    dropped: int
    last_is_cut: bool


def turn_text(turn: Turn) -> str:
    """A name in one case is title-cased, which is how explanations write it and takes fewer tokens."""
    speaker = turn.speaker.title() if turn.speaker.isupper() or turn.speaker.islower() else turn.speaker
    return " ".join(str(Turn(speaker, turn.text)).split())


def fit_dialogue(dialogue: Dialogue, tokenizer: Tokenizer, budget: int, between: int = 0) -> Fitted:
    """A last turn that is too long by itself keeps its opening, with the speaker, and its end.

    ``between`` is the number of tokens that will stand between two turns.
    """
    lines = (Line(text, tokenizer.pieces(text)) for text in map(turn_text, reversed(dialogue.turns)))
    last = next(lines)
    room = budget - len(last.pieces.ids)
    if room < 0:
        head, tail = budget // 2, budget // 2 - budget
        ids, offsets = last.pieces
        last = Line(last.text, Pieces(ids[:head] + ids[tail:], offsets[:head] + offsets[tail:]))
        return Fitted([], last, len(dialogue.turns) - 1, True)
    context = []
    for line in lines:
        if (room := room - len(line.pieces.ids) - between) < 0:
            break
        context.append(line)
    return Fitted(context[::-1], last, len(dialogue.turns) - 1 - len(context), False)


def count_cuts(fitted: Iterable[Fitted], tokens: int) -> Counter[str]:
    """What the user should be told about dialogues that didn't fit."""
    cuts: Counter[str] = Counter()
    for each in fitted:
        if each.last_is_cut:
            cuts[f"Dialogues whose last turn alone is over {tokens} tokens, and lost its middle"] += 1
        elif each.dropped:
            cuts[f"Dialogues over {tokens} tokens that lost their oldest turns"] += 1
    return cuts
