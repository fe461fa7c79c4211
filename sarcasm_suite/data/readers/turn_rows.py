"""Entries that are single turns, gathered into dialogues."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sarcasm_suite.data import names, schema, values
from sarcasm_suite.data.readers.entry import CONTEXT_TURNS, Entry, Source

_ANNOTATIONS = ("explanation", "english_explanation", "labels")
_MEDIA = ("audio", "video")
_ROWS_A_GROUP = 50  # a file with no dialogue ids is one long conversation, which is split in stretches


class _Name(NamedTuple):
    """Dialogue ids may restart in each episode and each split."""

    dialogue: str
    group: str
    split: str


def gather_turns(
    source: Source, columns: set[str], entries: Callable[[], Iterator[Entry]], one_conversation: bool
) -> Iterator[Entry]:
    """Dialogues if these are turns, and otherwise the entries as they are. ``entries`` is called for each pass.

    ``one_conversation`` says that entries with no dialogue id are still turns.
    """
    key: str | None = next((name for name in ("dialogue_id", "dialogue") if name in columns), None)
    are_turns = "text" in columns and not columns & {"turns", "context"} and (key or one_conversation)
    if not are_turns or (source.kind or schema.kind_of(columns)) == "posts":
        yield from entries()
        return
    ids = Counter(_cell(entry, "id") for entry in entries()) if "id" in columns else Counter[str]()
    ids_repeat = any(id and number > 1 for id, number in ids.items())
    key = key or ("id" if ids_repeat or ids[""] else None)

    def named() -> Iterator[tuple[_Name, Entry]]:
        name = _Name("", "", "")
        for entry in entries():  # a blank cell continues the one above
            dialogue = (key and _cell(entry, key)) or name.dialogue
            above = name if dialogue == name.dialogue else _Name(dialogue, "", "")
            split = values.split(_cell(entry, "split"))
            name = _Name(dialogue, _cell(entry, "group") or above.group, split or above.split)
            own = {_field(source, field): value for field, value in entry.fields.items() if field != key}
            if ids_repeat and "id" in own:  # they number the turns within a dialogue
                own["turn id"] = own.pop("id")
            yield name, entry._replace(fields=own)

    remaining = Counter(name for name, _ in named())
    uses = Counter((name.dialogue, name.split) for name in remaining)
    waiting: dict[_Name, list[Entry]] = {}  # only dialogues that are still open are held in memory
    for name, entry in named():
        waiting.setdefault(name, []).append(entry)
        remaining[name] -= 1
        while waiting and not remaining[first := next(iter(waiting))]:
            id = (
                f"{first.group}-{first.dialogue}"
                if first.dialogue and uses[first.dialogue, first.split] > 1
                else first.dialogue
            )
            yield from _dialogues(source, first._replace(dialogue=id), waiting.pop(first))


def _dialogues(source: Source, name: _Name, rows: list[Entry]) -> Iterator[Entry]:
    """Every annotated turn with the turns before it; or, if there is none, the whole dialogue."""
    whole = {"id": name.dialogue, "group": name.group, "split": name.split}
    try:
        rows = _in_order(rows)
    except ValueError as error:
        yield Entry(rows[0].where, whole, str(error))
        return
    if not any("speaker" in row.fields for row in rows):
        source.repairs["Dialogues with no speakers (--columns speaker=NAME names their column)"] += 1
    turns = [{"speaker": row.fields.pop("speaker", ""), "text": row.fields.pop("text", None)} for row in rows]
    filled = [{k: v for k, v in row.fields.items() if not values.is_blank(v) and k != "turn"} for row in rows]
    media = {field: files.pop() for field in _MEDIA if len(files := {_cell(row, field) for row in rows} - {""}) == 1}
    annotated = [
        n for n, own in enumerate(filled) if not rows[n].fault and any(k.startswith(_ANNOTATIONS) for k in own)
    ]
    explanations = {_cell(row, "explanation") for row in rows}
    if annotated in ([], [len(rows) - 1]) or (len(explanations) == 1 and explanations != {""}):
        for field in {k for own in filled[:-1] for k in own if own[k] != filled[-1].get(k) and not names.is_ours(k)}:
            source.repairs[
                f"Dialogues that keep only the last turn's {field} (--columns labels.{field}={field} keeps all)"
            ] += 1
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
            own: dict[str, Any] = whole | (media if "start" in filled[n] else {})
            own["id"] = name.dialogue and f"{name.dialogue}-{n + 1}"
            own["group"] = name.group or name.dialogue or f"stretch {n // _ROWS_A_GROUP + 1}"
            context = [turns[index] for index in range(max(n - CONTEXT_TURNS, 0), n + 1) if not rows[index].fault]
            yield Entry(rows[n].where, own | filled[n] | {"turns": context}, rows[n].fault)


def _in_order(rows: list[Entry]) -> list[Entry]:
    if not all(_cell(row, "turn") and not row.fault for row in rows):
        return rows
    order = [values.number(row.fields["turn"], "turn") for row in rows]
    return [rows[n] for n in sorted(range(len(rows)), key=order.__getitem__)] if len(set(order)) == len(order) else rows


def _cell(entry: Entry, field: str) -> str:
    return "" if values.is_blank(value := entry.fields.get(field)) else str(value).strip()


def _field(source: Source, name: str) -> str:
    return next((f"labels.{task}" for task in source.tasks if names.squash(task) == names.squash(name)), name)
