"""The turns of a whole chat, meeting or episode, as entries."""

from collections.abc import Iterable, Iterator

from sarcasm_suite._utils import limits
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import Fields, values

_LONGEST_PART = limits.RECORD_CHARACTERS // 2


def conversation(source: Source, turns: Iterable[Fields]) -> Iterator[Entry]:
    """Yield one dialogue, each turn of which is to be analysed; or a post for each turn, where posts are asked for.

    A conversation that is too long for one record comes in parts.
    """
    if source.kind == "posts":
        yield from (Entry(source.name, turn) for turn in _sound_turns(source, turns))
        return
    part: list[Fields] = []
    size = 0
    for turn in _sound_turns(source, turns):
        turn_size = sum(len(name) + len(str(value)) + 1 for name, value in turn.items())
        if part and size + turn_size > _LONGEST_PART:
            source.repairs["Places where a very long conversation was divided, and its context starts anew"] += 1
            yield Entry(source.name, {"turns": part}, is_conversation=True)
            part, size = [], 0
        part.append(turn)
        size += turn_size
    yield Entry(source.name, {"turns": part}, is_conversation=True)


def _sound_turns(source: Source, turns: Iterable[Fields]) -> Iterator[Fields]:
    for turn in turns:
        try:
            values.check_size([[turn]])
        except ValueError:
            source.repairs["Turns that are too long or hold half a character, which are left out"] += 1
        else:
            yield turn
