"""Objects with named fields, as JSON, Parquet and Python hold them, to entries."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.io.readers import labelling_tools, paper_layouts
from sarcasm_suite.io.readers.entry import EARLY, Entry, Source
from sarcasm_suite.io.readers.text_column import refuse_names_as_transcripts
from sarcasm_suite.io.readers.turn_rows import gather_turns
from sarcasm_suite.records import names


class Item(NamedTuple):
    """``value`` is a record in any layout, or the ``ValueError`` that says why there is none."""

    where: str
    key: str
    value: Any


def read_items(source: Source, items: Callable[[], Iterable[Item]], is_table: bool = False) -> Iterator[Entry]:
    """One record an item, or one turn an item where they have a dialogue id, or in a table a speaker."""
    early = [item.value for item in islice(items(), EARLY) if isinstance(item.value, dict)]
    tools = labelling_tools.tools_used(early)

    def entries(source: Source = source) -> Iterator[Entry]:
        return _entries(source, items(), tools)

    sound = [entry for entry in islice(entries(source.quiet()), EARLY) if not entry.fault]
    fields = list(dict.fromkeys(name for entry in sound for name in entry.fields))
    keys = some(dict.fromkeys(path for item in early for path in _paths(item)), 30)
    for name in source.columns.values():
        if early and not any(_has(item, name) for item in early):
            source.repairs[f"Files without the key {name} that --columns names (the keys are {keys})"] += 1
    if sound and source.needs_text and not names.TEXT_FIELDS.intersection(fields):
        raise SarcasmError(f"{source.name} has no text. Its keys are: {keys}. Name one with --columns text=NAME.")
    refuse_names_as_transcripts(source, fields, sound)
    return gather_turns(source, set(fields), entries, one_conversation=is_table and "speaker" in fields)


def _entries(source: Source, items: Iterable[Item], tools: set[str]) -> Iterator[Entry]:
    for position, (where, key, item) in enumerate(items, 1):
        try:
            if isinstance(item, ValueError):
                raise item
            if isinstance(item, str):
                item = {"text" if source.needs_text else "explanation": item}
            if isinstance(item, list):
                item = {"turns": item}
            if not isinstance(item, dict):
                raise ValueError(f"a record must be an object, not {item!r}")
            found = paper_layouts.translate(item, key or str(position), source)
            if found is None:
                item = labelling_tools.translate(item, source, tools)
                found = [({"id": key} if key else {}) | renamed(item, source.columns, source.column_names)]
            yield from (Entry(where, fields) for fields in found)
        except (ValueError, SarcasmError) as error:
            yield Entry(where, {"id": key}, str(error))


def renamed(item: dict[str, Any], columns: Mapping[str, str], theirs: dict[str, str]) -> dict[str, Any]:
    """The item under our names. A key such as ``sarcasm`` that stands beside that very label only passes through.

    ``theirs`` gains the item's own name for each field.
    """
    paths = [name for name in columns.values() if names.squash(name) not in map(names.squash, item)]
    item = item | {name: found[0] for name in paths if (found := _nested(item, name))}
    labels = item["labels"] if isinstance(item.get("labels"), dict) else {}
    settled = {f"labels.{names.task_name(str(task))}" for task in labels} - columns.keys()
    fields = names.rename(item, columns)
    theirs |= {field: name for name, field in fields.items() if names.is_ours(field)}
    return {name if fields[name] in settled else fields[name]: value for name, value in item.items()}


def _has(item: dict[str, Any], name: str) -> bool:
    scopes = [item, item["data"]] if labelling_tools.is_label_studio(item) else [item]
    return bool(_nested(item, name)) or any(names.squash(name) in map(names.squash, scope) for scope in scopes)


def _nested(value: Any, path: str) -> list[Any]:
    """What ``a.b.0`` leads to, as a list of one or none."""
    for step in path.split("."):
        inner = dict(enumerate(value)) if isinstance(value, list) else value if isinstance(value, dict) else {}
        if not (found := [each for name, each in inner.items() if names.squash(str(name)) == names.squash(step)]):
            return []
        value = found[0]
    return [value]


def _paths(item: dict[str, Any], depth: int = 3) -> Iterator[str]:
    for name, value in item.items():
        if isinstance(value, dict) and value and depth:
            yield from (f"{name}.{inner}" for inner in _paths(value, depth - 1))
        else:
            yield name
