"""Which turns of a dialogue are looked at."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from sarcasm_suite.datasets import CONTEXT_TURNS
from sarcasm_suite.errors import unknown
from sarcasm_suite.records import Broken, Dialogue, Fields, Record, Turn
from sarcasm_suite.records.rows import TurnPlace

Turns: TypeAlias = Literal["last", "each"]


def chosen_turns(
    records: Iterable[Record | Broken], turns: Turns | None, speaker: str | None, remarks: Counter[str]
) -> Iterator[Record | Broken]:
    """Yield a record for each turn that is to be looked at.

    Args:
        records: The input, as it was read.
        turns: The ``last`` turn of each dialogue, or ``each`` one. By default every row of a table, every turn of a
            whole conversation such as subtitles, and otherwise the last.
        speaker: Look only at this speaker's turns.
        remarks: Gains a count of the dialogues that are left out.

    Raises:
        SarcasmError: Nobody of that name speaks.
    """
    speakers: set[str] = set()
    is_heard = False
    for position, record in enumerate(records, 1):
        record = record if record.id else replace(record, id=str(position))
        if not isinstance(record, Dialogue):
            yield record
            continue
        if record.row and record.row.turn:
            chosen = [record] if _is_chosen_row(record, record.row.turn, turns, speaker) else []
        else:
            chosen = _turns_of(record, turns or ("each" if record.is_conversation else "last"), speaker)
            remarks[f"Dialogues left out because {speaker} doesn't speak in them"] += not chosen
        is_heard = is_heard or bool(chosen)
        if not is_heard:
            speakers.update(turn.speaker for turn in record.turns)
        yield from chosen
    if speaker and speakers and not is_heard:
        raise unknown("speaker", speaker, speakers)


def _is_by(turn: Turn, speaker: str | None) -> bool:
    return not speaker or turn.speaker.casefold() == speaker.casefold()


def _is_chosen_row(record: Dialogue, place: TurnPlace, turns: Turns | None, speaker: str | None) -> bool:
    if not _is_by(record.turns[-1], speaker):
        return False
    return turns != "last" or (place.is_speakers_last if speaker else place.is_last)


def _turns_of(dialogue: Dialogue, turns: Turns, speaker: str | None) -> list[Dialogue]:
    ends = [number for number, turn in enumerate(dialogue.turns, 1) if _is_by(turn, speaker)]
    if turns == "last" and ends[-1:] == [len(dialogue.turns)]:
        return [dialogue]
    of_turns = {name for turn in dialogue.turns for name in turn.extra}
    shared = {name: value for name, value in dialogue.extra.items() if name not in of_turns}
    return [_up_to(dialogue, end, shared, numbered=turns == "each") for end in (ends if turns == "each" else ends[-1:])]


def _up_to(dialogue: Dialogue, end: int, shared: Fields, numbered: bool) -> Dialogue:
    """The annotations belong to the last turn, and so does the clip unless each turn has its own times."""
    turn, is_last = dialogue.turns[end - 1], end == len(dialogue.turns)
    first = 0 if is_last and turn.start is None else max(end - 1 - CONTEXT_TURNS, 0)
    extra = shared | {name: value for name, value in turn.extra.items() if name not in ("start", "end")}
    own: Fields = {
        "turns": [Turn(*each) for each in dialogue.turns[first:end]],
        "id": f"{dialogue.id}-{end}" if numbered else dialogue.id,
        "extra": ({"dialogue_id": dialogue.id} if numbered else {}) | extra,
        "is_conversation": False,
    }
    if turn.start is not None:
        own |= {"start": turn.start, "end": turn.end, "audio": dialogue.audio, "video": dialogue.video}
    if is_last:
        return replace(dialogue, **own)
    return Dialogue(**own, split=dialogue.split, group=dialogue.group, row=dialogue.row)
