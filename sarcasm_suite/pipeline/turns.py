"""Which turns of a dialogue are looked at."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sarcasm_suite.errors import unknown
from sarcasm_suite.io.readers.entry import CONTEXT_TURNS
from sarcasm_suite.records import Broken, Dialogue, Record, Turn


def chosen_turns(
    records: Iterable[Record | Broken], turns: str, speaker: str | None, remarks: Counter[str]
) -> Iterator[Record | Broken]:
    """A record for the ``last`` or for ``each`` turn, of one speaker or of any."""
    wanted, speakers, found = speaker and speaker.casefold(), set[str](), False
    for position, record in enumerate(records, 1):
        record = replace(record, id=record.id or str(position))
        if not isinstance(record, Dialogue):
            found = True
            yield record
            continue
        if not found:
            speakers.update(turn.speaker for turn in record.turns)
        own = [n for n, turn in enumerate(record.turns, 1) if not wanted or turn.speaker.casefold() == wanted]
        remarks[f"Dialogues left out because {speaker} doesn't speak in them"] += not own
        of_turns = {name for turn in record.turns for name in turn.extra}
        shared = {name: value for name, value in record.extra.items() if name not in of_turns}
        for end in own if turns == "each" else own[-1:]:
            found = True
            yield _up_to(record, end, shared, turns == "each") if turns == "each" or end < len(record.turns) else record
    if speakers and not found:
        raise unknown("speaker", speaker or "", speakers)


def _up_to(dialogue: Dialogue, end: int, shared: dict[str, Any], numbered: bool) -> Dialogue:
    """The annotations belong to the last turn, and so does the clip unless each turn has its own times."""
    turn, is_last = dialogue.turns[end - 1], end == len(dialogue.turns)
    first = 0 if is_last and turn.start is None else max(end - 1 - CONTEXT_TURNS, 0)
    extra = {name: value for name, value in shared.items() if is_last or name not in ("gold", "reviewed")}
    extra |= {name: value for name, value in turn.extra.items() if name not in ("start", "end")}
    own: dict[str, Any] = {
        "turns": [Turn(*each) for each in dialogue.turns[first:end]],
        "id": f"{dialogue.id}-{end}" if numbered else dialogue.id,
        "extra": ({"dialogue_id": dialogue.id} if numbered else {}) | extra,
    }
    if turn.start is not None:
        own |= {"start": turn.start, "end": turn.end, "audio": dialogue.audio, "video": dialogue.video}
    if is_last:
        return replace(dialogue, **own)
    return Dialogue(**own, split=dialogue.split, group=dialogue.group, column_names=dialogue.column_names)
