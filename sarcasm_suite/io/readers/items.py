"""Objects with named fields, as JSON, Parquet and Python hold them, to entries."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers import doccano, label_studio, paper_layouts, results, user_tables
from sarcasm_suite.io.readers.entry import EARLY, Entry, GivenRow, Source
from sarcasm_suite.io.readers.lookalikes import lookalikes, no_text, set_aside
from sarcasm_suite.io.readers.stored_values import meant_value
from sarcasm_suite.io.readers.text_column import refuse_names_as_transcripts
from sarcasm_suite.io.readers.turn_rows import gather_turns
from sarcasm_suite.records import Fields, names
from sarcasm_suite.records.rows import Table


class Item(NamedTuple):
    """``value`` is a record in any layout, or the ``ValueError`` that says why there is none."""

    where: str
    key: str
    value: object


def read_items(source: Source, items: Callable[[], Iterable[Item]], table: Table | None = None) -> Iterator[Entry]:
    """Read our own results as they say, a model's input row by row, and anything else as a data set.

    Args:
        source: The file, with what the user says of it.
        items: Gives the items again at each call.
        table: Given if the items are a table's rows.
    """
    first = list(islice(items(), EARLY))
    early = [item.value for item in first if isinstance(item.value, dict)]
    if results.are_results(map(_given_row, first)):
        return results.read_results(source, map(_given_row, items()), table or Table())
    source = _with_only_column(source, early) if table else source
    are_rows = early and not any(isinstance(item.value, str | list) for item in first)
    if source.keep_rows and are_rows and not any(is_record(item, source, table is not None) for item in early):
        _count_absent_keys(source, early)
        return user_tables.read_rows(source, lambda: map(_given_row, items()), table or Table())
    return _read_data_set(source, items, early, table)


def _with_only_column(source: Source, early: list[Fields]) -> Source:
    """A table's only column is its text, whatever it is called, if it has words."""
    columns = list(early[0]) if early else []
    if source.columns or not source.needs_text or len(columns) != 1 or names.field_for(columns[0], {}):
        return source
    has_words = any(isinstance(cell, str | bytes) for row in early for cell in row.values())
    return replace(source, columns={"text": columns[0]}) if has_words else source


def is_record(item: Fields, source: Source, is_table: bool = False) -> bool:
    """Tell whether an object is laid out as our records are, or as a data set that we know, and is no table's row."""
    if "text" in source.columns:
        return label_studio.is_task(item)
    if paper_layouts.is_published(item) or label_studio.is_task(item) or results.are_first_results(item):
        return True
    if is_table:
        return False
    if label_studio.has_regions(item):
        return True
    if "text" not in item:
        return isinstance(item.get("turns"), list)
    has_lists = any(isinstance(item.get(name), list) for name in ("turns", "targets", "boxes"))
    labels = item.get("labels")
    if has_lists or not isinstance(labels, dict):
        return has_lists
    is_filled = not labels or any(value is not None for value in labels.values())
    return is_filled and not lookalikes(source, [{"labels": labels}])


def _given_row(item: Item) -> GivenRow:
    if isinstance(item.value, dict):
        return GivenRow(item.where, ({"id": item.key} if item.key else {}) | item.value)
    fault = str(item.value) if isinstance(item.value, ValueError) else f"a row must be an object, not {item.value!r}"
    return GivenRow(item.where, {}, fault)


def _count_absent_keys(source: Source, early: list[Fields]) -> None:
    for name in source.columns.values():
        if early and not any(_has(item, name) for item in early):
            asked = f"{name} that {argument('columns', None)} names"
            source.repairs[f"Files without the key {asked} (the keys are {_keys(early)})"] += 1


def _keys(early: list[Fields]) -> str:
    return some(dict.fromkeys(path for item in early for path in names.paths(item)), 30)


def _read_data_set(
    source: Source, items: Callable[[], Iterable[Item]], early: list[Fields], table: Table | None
) -> Iterator[Entry]:
    """Yield one record an item, or gather items that are turns into dialogues."""
    tools = label_studio.tools_used(early)
    unread = lookalikes(source, [item for item in early if not _has_own_layout(item)])

    def entries(source: Source = source) -> Iterator[Entry]:
        return _entries(source, items(), tools, unread, table)

    sound = [entry for entry in islice(entries(source.quiet()), EARLY) if not entry.fault]
    fields = list(dict.fromkeys(name for entry in sound for name in entry.fields))
    _count_absent_keys(source, early)
    if sound and source.needs_text and not names.TEXT_FIELDS.intersection(fields):
        raise no_text(source, early)
    refuse_names_as_transcripts(source, fields, sound)
    return gather_turns(source, set(fields), entries)


def _has_own_layout(item: Fields) -> bool:
    return paper_layouts.is_published(item) or label_studio.is_task(item) or label_studio.has_regions(item)


def _entries(
    source: Source, items: Iterable[Item], tools: set[str], unread: list[str], table: Table | None
) -> Iterator[Entry]:
    for position, (where, key, item) in enumerate(items, 1):
        try:
            if table and isinstance(item, dict):  # whose missing values are blank cells
                cells = {
                    name: meant_value(table, name, names.field_for(name, source.columns), cell)
                    for name, cell in item.items()
                }
                item = {name: cell for name, cell in cells.items() if cell is not None}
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
                item = _from_labelling_tool({set_aside(name, unread): item[name] for name in item}, source, tools)
                found = [({"id": key} if key else {}) | renamed(item, source.columns, source.column_names)]
            yield from (Entry(where, fields) for fields in found)
        except (ValueError, SarcasmError) as error:
            yield Entry(where, {"id": key}, str(error))


def _from_labelling_tool(item: Fields, source: Source, tools: set[str]) -> Fields:
    """Return the item with a tool's annotations in our fields. Any other item comes back as it is."""
    try:
        task = label_studio.as_task(item)
        return label_studio.translate(task, source, tools) if task else doccano.translate(item, source)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"an annotation is incomplete ({type(error).__name__}: {error})") from None


def renamed(item: Fields, columns: Mapping[str, str], theirs: dict[str, str]) -> Fields:
    """The item under our names. A key such as ``sarcasm`` that stands beside that very label only passes through.

    ``theirs`` gains the item's own name for each field.
    """
    paths = [name for name in columns.values() if names.squash(name) not in map(names.squash, item)]
    item = item | {name: found[0] for name in paths if (found := names.nested(item, name))}
    labels = item["labels"] if isinstance(item.get("labels"), dict) else {}
    settled = {f"labels.{names.task_name(str(task))}" for task in labels} - columns.keys()
    fields = names.rename(item, columns)
    theirs |= {field: name for name, field in fields.items() if names.is_ours(field)}
    return {name if fields[name] in settled else fields[name]: value for name, value in item.items()}


def _has(item: Fields, name: str) -> bool:
    scopes = [item, item["data"]] if label_studio.is_task(item) else [item]
    return bool(names.nested(item, name)) or any(names.squash(name) in map(names.squash, scope) for scope in scopes)
