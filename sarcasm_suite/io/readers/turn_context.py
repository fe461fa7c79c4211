"""The rows of a model's input that are turns, each with the turns before it. Those that must wait do so on disk."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sarcasm_suite._utils.spilling import SpillingDict
from sarcasm_suite.io.readers.dialogue_names import Membership, Name
from sarcasm_suite.io.readers.entry import CONTEXT_TURNS, Entry, Source
from sarcasm_suite.io.readers.turn_order import turn_order
from sarcasm_suite.records import Fields, values
from sarcasm_suite.records.rows import Table, TurnPlace

ANNOTATIONS = ("explanation", "english_explanation", "labels")
MEDIA = ("audio", "video")


def with_context(source: Source, rows: Iterable[tuple[Membership, Entry]], times: Sequence[str]) -> Iterator[Entry]:
    """Yield the rows in the table's order. Each waits for the end of its dialogue, and for the rows above it."""
    waiting: SpillingDict[int, Entry] = SpillingDict(shared=(Table,))  # both by their place in the table
    ready: SpillingDict[int, Entry] = SpillingDict(shared=(Table,))
    open_dialogues: dict[Name, array[int]] = {}
    next_place = 0
    for place, (member, entry) in enumerate(rows):
        waiting[place] = entry
        open_dialogues.setdefault(member.name, array("I")).append(place)
        if not member.is_last_row:
            continue
        places = open_dialogues.pop(member.name)
        with suppress(ValueError):  # a column called "turn" that holds no numbers
            order = turn_order(map(waiting.__getitem__, places), times, source)
            places = array("I", (places[number] for number in order))
        whole = _Whole(map(waiting.__getitem__, places))
        finished = _each_row(member.name._replace(dialogue=member.id), whole, map(waiting.pop, places))
        for own_place, own in zip(places, finished, strict=True):
            ready[own_place] = own
            while next_place in ready:
                yield ready.pop(next_place)
                next_place += 1


def cell(entry: Entry, field: str) -> str:
    return "" if values.is_blank(value := entry.fields.get(field)) else str(value).strip()


class _Whole:
    """What only all the rows of a dialogue can tell. Rows are named by their number in it, from 0.

    Attributes:
        last_turn: The last row that has words.
        last_turn_of: That of each speaker, whose name is in lower case.
        media: The audio and the video file, where the rows name just one.
        has_one_explanation: Whether every row repeats one explanation, which is then the last turn's.
        annotated: How many rows are annotated.
    """

    def __init__(self, rows: Iterable[Entry]) -> None:
        self.length, self.last_turn, self.annotated = 0, -1, 0
        self.last_turn_of: SpillingDict[str, int] = SpillingDict()
        found: dict[str, set[str]] = {field: set() for field in (*MEDIA, "explanation")}
        for number, row in enumerate(rows):
            self.length += 1
            self.annotated += _is_annotated(row)
            if turn := _turn(row):
                self.last_turn = self.last_turn_of[str(turn["speaker"]).casefold()] = number
            for field, cells in found.items():
                if len(cells) < 3:  # a blank and two others show that they differ
                    cells.add(cell(row, field))
        self.media = {field: files.pop() for field in MEDIA if len(files := found[field] - {""}) == 1}
        self.has_one_explanation = len(found["explanation"]) == 1 and found["explanation"] != {""}
        if self.has_one_explanation:
            self.annotated = 1


def _each_row(name: Name, whole: _Whole, rows: Iterable[Entry]) -> Iterator[Entry]:
    """Give every row of a dialogue the turns before it, and an id in case it has none.

    An annotated row gets the id that it has in a data set, so that its prediction can be scored.
    """
    context: deque[Fields] = deque(maxlen=CONTEXT_TURNS + 1)
    annotated_so_far = 0
    for number, entry in enumerate(rows):
        assert entry.row is not None
        is_last = number == whole.length - 1
        is_annotated = is_last if whole.has_one_explanation else _is_annotated(entry)
        annotated_so_far += is_annotated
        if name.dialogue:
            stands_for_all = is_last and is_annotated and whole.annotated == 1
            id = name.dialogue if stands_for_all else f"{name.dialogue}-{number + 1}"
        elif is_annotated:
            id = str(annotated_so_far)
        else:
            id = f"row-{number + 1}" if whole.annotated else ""

        filled = {field: value for field, value in entry.fields.items() if not values.is_blank(value)}
        fields: Fields = {"id": id, "group": name.group or name.dialogue, "split": name.split}
        fields |= (whole.media if "start" in filled else {}) | filled
        place = TurnPlace(is_last=False, is_speakers_last=False)
        if turn := _turn(entry):
            context.append(turn)
            fields["turns"] = list(context)
            place = TurnPlace(number == whole.last_turn, number == whole.last_turn_of[str(turn["speaker"]).casefold()])
        yield entry._replace(fields=fields, row=replace(entry.row, turn=place))


def _turn(row: Entry) -> Fields | None:
    if row.fault or row.note or not isinstance(row.fields.get("text"), str | int | float):
        return None
    return {"speaker": values.speaker(row.fields.get("speaker")), "text": row.fields["text"]}


def _is_annotated(row: Entry) -> bool:
    return any(field.startswith(ANNOTATIONS) and cell(row, field) for field in row.fields)
