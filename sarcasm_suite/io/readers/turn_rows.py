"""Entries that are single turns, gathered into dialogues."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from sarcasm_suite._utils.spilling import SpillingSet
from sarcasm_suite.errors import argument
from sarcasm_suite.io.readers.dialogue_names import Membership, Name, name_rows
from sarcasm_suite.io.readers.entry import CONTEXT_TURNS, Entry, Source
from sarcasm_suite.io.readers.turn_context import ANNOTATIONS, MEDIA, cell, with_context
from sarcasm_suite.io.readers.turn_order import time_columns, turn_order
from sarcasm_suite.records import Fields, names, schema, values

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
    ids_repeat, ids_are_missing = _survey_ids(entries(source.quiet())) if "id" in columns else (False, False)
    key = key or ("id" if ids_repeat or ids_are_missing else None)

    def as_turn(entry: Entry) -> Entry:
        own = {_field(source, field): value for field, value in entry.fields.items() if field not in (key, "group")}
        if ids_repeat and "id" in own:  # they number the turns within a dialogue
            own["turn id"] = own.pop("id")
        return entry._replace(fields=own)

    rows = zip(name_rows(source, entries(source.quiet()), columns, key), map(as_turn, entries(source)), strict=True)
    if first := next(rows, None):
        gather = _whole_dialogues if first[1].row is None else with_context  # only a model's input keeps its rows
        yield from gather(source, chain([first], rows), time_columns(columns))


def _survey_ids(entries: Iterable[Entry]) -> tuple[bool, bool]:
    """Tell whether an id stands twice and, if none does, whether a row has none."""
    seen: SpillingSet[str] = SpillingSet()
    for entry in entries:
        if (id := cell(entry, "id")) and id in seen:
            return True, False
        seen.add(id)
    return False, "" in seen


def _whole_dialogues(source: Source, rows: Iterable[tuple[Membership, Entry]], times: Sequence[str]) -> Iterator[Entry]:
    """Yield a data set's dialogues in the order in which they start. Only those that must wait are held."""
    waiting: OrderedDict[Name, list[Entry]] = OrderedDict()
    ids_of_ended: dict[Name, str] = {}
    for member, entry in rows:
        waiting.setdefault(member.name, []).append(entry)
        if member.is_last_row:
            ids_of_ended[member.name] = member.id
        while waiting and (first := next(iter(waiting))) in ids_of_ended:
            yield from _dialogues(source, first._replace(dialogue=ids_of_ended.pop(first)), waiting.pop(first), times)


def _dialogues(source: Source, name: Name, rows: list[Entry], times: Sequence[str]) -> Iterator[Entry]:
    """Every annotated turn with the turns before it; or, if there is none, the whole dialogue."""
    whole = {"id": name.dialogue, "group": name.group, "split": name.split}
    try:
        rows = [rows[number] for number in turn_order(rows, times, source)]
    except ValueError as error:
        yield Entry(rows[0].where, whole, str(error))
        return
    if not any("speaker" in row.fields for row in rows):
        source.repairs[f"Dialogues with no speakers ({argument('columns', 'speaker=NAME')} names their column)"] += 1
    turns = [
        {"speaker": values.speaker(row.fields.pop("speaker", "")), "text": row.fields.pop("text", None)} for row in rows
    ]
    filled = [{k: v for k, v in row.fields.items() if not values.is_blank(v) and k != "turn"} for row in rows]
    media = {field: files.pop() for field in MEDIA if len(files := {cell(row, field) for row in rows} - {""}) == 1}
    annotated = [n for n, own in enumerate(filled) if not rows[n].fault and any(k.startswith(ANNOTATIONS) for k in own)]
    explanations = {cell(row, "explanation") for row in rows}
    if annotated in ([], [len(rows) - 1]) or (len(explanations) == 1 and explanations != {""}):
        turns = [turn | _own_fields(own, name) for turn, own in zip(turns, filled, strict=True)]
        broken = next((row for row in rows if row.fault), rows[-1])
        yield Entry(broken.where, whole | media | filled[-1] | {"turns": turns}, broken.fault)
    elif annotated == [0] and name.dialogue and cell(rows[0], "explanation"):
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


def _field(source: Source, name: str) -> str:
    return next((f"labels.{task}" for task in source.tasks if names.squash(task) == names.squash(name)), name)
