"""Entries that are single turns, gathered into dialogues."""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sarcasm_suite.errors import argument
from sarcasm_suite.io.readers.dialogue_names import Name, name_rows
from sarcasm_suite.io.readers.entry import CONTEXT_TURNS, Entry, Source
from sarcasm_suite.io.readers.turn_order import in_order, time_columns
from sarcasm_suite.records import Fields, names, schema, values
from sarcasm_suite.records.rows import TurnPlace

_ANNOTATIONS = ("explanation", "english_explanation", "labels")
_MEDIA = ("audio", "video")
_ROWS_A_GROUP = 50  # a file with no dialogue ids is one long conversation, which is split in stretches


def gather_turns(source: Source, columns: set[str], entries: Callable[[Source], Iterator[Entry]]) -> Iterator[Entry]:
    """Dialogues if these are turns, and otherwise the entries as they are. ``entries`` is called for each pass.

    Entries with a speaker but no dialogue id are one conversation.
    """
    key: str | None = next((name for name in ("dialogue_id", "dialogue") if name in columns), None)
    are_turns = "text" in columns and not columns & {"turns", "context"} and (key or "speaker" in columns)
    if not are_turns or (source.kind or schema.kind_of(columns)) == "posts":
        yield from entries(source)
        return
    ids = Counter(_cell(entry, "id") for entry in entries(source.quiet())) if "id" in columns else Counter[str]()
    ids_repeat = any(id and number > 1 for id, number in ids.items())
    key = key or ("id" if ids_repeat or ids[""] else None)
    named = name_rows(source, entries(source.quiet()), columns, key)
    remaining, times = Counter(named), time_columns(columns)
    uses = Counter((name.dialogue, name.split) for name in remaining)
    waiting: OrderedDict[Name, list[Entry]] = OrderedDict()  # only dialogues that are still open are held in memory
    ready: dict[int, Entry] = {}  # the rows of a model's input, which wait for those above them
    next_row = 0
    for name, entry in zip(named, entries(source), strict=True):
        own = {_field(source, field): value for field, value in entry.fields.items() if field not in (key, "group")}
        if ids_repeat and "id" in own:  # they number the turns within a dialogue
            own["turn id"] = own.pop("id")
        waiting.setdefault(name, []).append(entry._replace(fields=own))
        remaining[name] -= 1
        while waiting and not remaining[first := next(iter(waiting))]:
            restarts = first.dialogue and uses[first.dialogue, first.split] > 1
            id = f"{first.group}-{first.dialogue}" if restarts else first.dialogue
            if entry.row is None:
                yield from _dialogues(source, first._replace(dialogue=id), waiting.pop(first), times)
            else:
                ready |= _each_row(source, first._replace(dialogue=id), waiting.pop(first), times)
        while next_row in ready:
            yield ready.pop(next_row)
            next_row += 1


def _each_row(source: Source, name: Name, rows: list[Entry], times: Sequence[str]) -> dict[int, Entry]:
    """Give every row of a dialogue the turns before it, and return them by their place in the table."""
    with suppress(ValueError):  # a column called "turn" that holds no numbers
        rows = in_order(rows, times, source)
    spoken = {
        number: {"speaker": values.speaker(row.fields.get("speaker")), "text": row.fields.get("text")}
        for number, row in enumerate(rows)
        if not row.fault and not row.note and isinstance(row.fields.get("text"), str | int | float)
    }
    last_of = {str(turn["speaker"]).casefold(): number for number, turn in spoken.items()}
    media = {field: files.pop() for field in _MEDIA if len(files := {_cell(row, field) for row in rows} - {""}) == 1}
    context: deque[Fields] = deque(maxlen=CONTEXT_TURNS + 1)
    entries = {}
    for number, (entry, id) in enumerate(zip(rows, _row_ids(name, rows), strict=True)):
        assert entry.row is not None
        filled = {field: value for field, value in entry.fields.items() if not values.is_blank(value)}
        fields: Fields = {"id": id, "group": name.group or name.dialogue, "split": name.split}
        fields |= (media if "start" in filled else {}) | filled
        place = TurnPlace(is_last=False, is_speakers_last=False)
        if turn := spoken.get(number):
            context.append(turn)
            fields["turns"] = list(context)
            place = TurnPlace(number == next(reversed(spoken)), number == last_of[str(turn["speaker"]).casefold()])
        entries[entry.row.position] = entry._replace(fields=fields, row=replace(entry.row, turn=place))
    return entries


def _row_ids(name: Name, rows: Sequence[Entry]) -> list[str]:
    """Return ids for rows that have none. An annotated row gets the one that it has in a data set, so that its
    prediction can be scored."""
    annotated = [
        number
        for number, row in enumerate(rows)
        if any(field.startswith(_ANNOTATIONS) and _cell(row, field) for field in row.fields)
    ]
    explanations = {_cell(row, "explanation") for row in rows}
    if len(explanations) == 1 and explanations != {""}:
        annotated = [len(rows) - 1]
    if name.dialogue:
        ids = [f"{name.dialogue}-{number}" for number in range(1, len(rows) + 1)]
        return [*ids[:-1], name.dialogue] if annotated == [len(rows) - 1] else ids
    counted = {number: str(count) for count, number in enumerate(annotated, 1)}
    return [counted.get(number, f"row-{number + 1}" if annotated else "") for number in range(len(rows))]


def _dialogues(source: Source, name: Name, rows: list[Entry], times: Sequence[str]) -> Iterator[Entry]:
    """Every annotated turn with the turns before it; or, if there is none, the whole dialogue."""
    whole = {"id": name.dialogue, "group": name.group, "split": name.split}
    try:
        rows = in_order(rows, times, source)
    except ValueError as error:
        yield Entry(rows[0].where, whole, str(error))
        return
    if not any("speaker" in row.fields for row in rows):
        source.repairs[f"Dialogues with no speakers ({argument('columns', 'speaker=NAME')} names their column)"] += 1
    turns = [
        {"speaker": values.speaker(row.fields.pop("speaker", "")), "text": row.fields.pop("text", None)} for row in rows
    ]
    filled = [{k: v for k, v in row.fields.items() if not values.is_blank(v) and k != "turn"} for row in rows]
    media = {field: files.pop() for field in _MEDIA if len(files := {_cell(row, field) for row in rows} - {""}) == 1}
    annotated = [
        n for n, own in enumerate(filled) if not rows[n].fault and any(k.startswith(_ANNOTATIONS) for k in own)
    ]
    explanations = {_cell(row, "explanation") for row in rows}
    if annotated in ([], [len(rows) - 1]) or (len(explanations) == 1 and explanations != {""}):
        turns = [turn | _own_fields(own, name) for turn, own in zip(turns, filled, strict=True)]
        broken = next((row for row in rows if row.fault), rows[-1])
        yield Entry(broken.where, whole | media | filled[-1] | {"turns": turns}, broken.fault)
    elif annotated == [0] and name.dialogue and _cell(rows[0], "explanation"):
        yield Entry(
            rows[0].where, whole, "only its first turn has an explanation; put that on the sarcastic turn's row"
        )
    else:
        if following := len(rows) - 1 - annotated[-1]:
            source.repairs["Turns after a dialogue's last annotated one, which no record needs"] += following
        for n in sorted({*annotated, *(n for n, row in enumerate(rows) if row.fault)}):
            own: Fields = whole | (media if "start" in filled[n] else {})
            own["id"] = name.dialogue and f"{name.dialogue}-{n + 1}"
            own["group"] = name.group or name.dialogue or f"stretch {n // _ROWS_A_GROUP + 1}"
            context = [turns[index] for index in range(max(n - CONTEXT_TURNS, 0), n + 1) if not rows[index].fault]
            yield Entry(rows[n].where, own | filled[n] | {"turns": context}, rows[n].fault)


def _own_fields(row: Fields, name: Name) -> Fields:
    """What a turn keeps of its row. A row's id would hide its dialogue's, so then it keeps both."""
    own = {field: value for field, value in row.items() if not names.is_ours(field) or field in ("start", "end")}
    return own | ({"turn id": row["id"], "dialogue_id": name.dialogue} if "id" in row and name.dialogue else {})


def _cell(entry: Entry, field: str) -> str:
    return "" if values.is_blank(value := entry.fields.get(field)) else str(value).strip()


def _field(source: Source, name: str) -> str:
    return next((f"labels.{task}" for task in source.tasks if names.squash(task) == names.squash(name)), name)
