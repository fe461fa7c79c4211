"""Whatever a Python caller gives a model, as a stream of records."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeGuard

from sarcasm_suite._utils.notices import log, log_counts
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.media_checks import check_files
from sarcasm_suite.io.readers import results, user_tables
from sarcasm_suite.io.readers.entry import EARLY, Entry, GivenRow, Source
from sarcasm_suite.io.readers.items import Item, is_record, renamed
from sarcasm_suite.io.readers.stored_values import class_names
from sarcasm_suite.io.reading import Reader, located
from sarcasm_suite.records import Broken, Dialogue, Findings, Post, Record, names, refuse, values
from sarcasm_suite.records.rows import Table

if TYPE_CHECKING:
    import pandas as pd

_ACCEPTED = "text, a dict, a record, a list or generator of those, a DataFrame, a Hugging Face Dataset or a Path"


class _Rows(Protocol):
    def __iter__(self) -> Iterator[dict[str, object]]: ...


class _Features(Protocol):
    def to_dict(self) -> dict[str, object]: ...


class _Dataset(_Rows, Protocol):
    features: _Features | None


def records_from(given: object, reader: Reader) -> Iterator[Record | Broken]:
    """Read a table or a file as the commands do, and anything else as one record an item.

    Raises:
        SarcasmError: It is nothing that a model takes, or it has broken items that may not be skipped.
    """
    reader = replace(reader, keep_rows=True)
    names.check_mapping(reader.columns)
    if isinstance(given, os.PathLike):
        return _file(given, reader)
    if isinstance(given, Mapping) and any(map(_is_dataset, given.values())):
        raise SarcasmError(f"Choose one of this data set's splits, as in data[{next(iter(given))!r}].")
    if _is_series(given) and all(isinstance(values.as_json(each), str | None) for each in given):
        name = "text" if given.name is None else str(given.name)
        return _frame(given.to_frame(name), replace(reader, columns={"text": name}))
    if _is_frame(given):
        return _frame(given, reader)
    if _is_dataset(given):
        return _dataset(given, reader)
    if isinstance(given, str):
        with suppress(OSError, ValueError):  # too long to be a name, or it holds a NUL
            if Path(given).is_file():
                log.warning(f"{given!r} is taken as text. To read that file, give Path({given!r}).")
    if isinstance(given, str | Mapping | Dialogue | Post):
        return _items([given], reader)
    if not isinstance(given, Iterable) or isinstance(given, bytes | bytearray | set | frozenset):
        raise SarcasmError(f"A model takes {_ACCEPTED}, not {_described(given)}.")
    return _items(given, reader)


# These go by attributes, so that neither pandas nor datasets is imported for a caller who uses neither.
def _is_frame(given: object) -> TypeGuard["pd.DataFrame"]:
    return hasattr(given, "columns") and hasattr(given, "itertuples")


def _is_series(given: object) -> TypeGuard["pd.Series"]:
    return hasattr(given, "iloc") and not _is_frame(given)


def _is_dataset(given: object) -> TypeGuard[_Dataset]:
    return not _is_frame(given) and hasattr(given, "column_names") and hasattr(given, "features")


def _described(value: object) -> str:
    return str(value) if value is None or values.as_json(value) is None else f"a value of type {type(value).__name__}"


def _file(path: os.PathLike[str], reader: Reader) -> Iterator[Record | Broken]:
    with located(path) as found:
        findings = Findings()
        for _ in reader.scan(found, None, findings):
            pass
        reader.settle(findings, path)
        yield from reader.scan(found, None, Findings())


def _frame(frame: "pd.DataFrame", reader: Reader) -> Iterator[Record | Broken]:
    header = list(map(str, frame.columns))
    if twice := [name for name, times in Counter(header).items() if times > 1]:
        raise SarcasmError(f"The column {twice[0]!r} stands twice. Rename one.")
    frame = frame.copy()  # the results keep it, and mustn't follow later changes

    class Rows:
        def __iter__(self) -> Iterator[dict[str, object]]:
            return (dict(zip(header, row, strict=True)) for row in frame.itertuples(index=False, name=None))

    return _table(Rows(), Table(frame=frame), reader)


def _dataset(dataset: _Dataset, reader: Reader) -> Iterator[Record | Broken]:
    """A data set may hold pictures, which go to the records and stay out of the table."""
    from PIL.Image import Image

    class Rows:
        def __iter__(self) -> Iterator[dict[str, object]]:
            return ({name: cell for name, cell in row.items() if not isinstance(cell, Image)} for row in dataset)

    classes = class_names(dataset.features.to_dict()) if dataset.features else {}
    records = _table(Rows(), Table(class_names=classes), reader)
    if reader.kind != "posts":
        return records
    pictures = (next((cell for cell in row.values() if isinstance(cell, Image)), None) for row in dataset)
    return (
        replace(record, picture=picture.convert("RGB")) if picture and isinstance(record, Post) else record
        for record, picture in zip(records, pictures, strict=True)
    )


def _table(rows: _Rows, table: Table, reader: Reader) -> Iterator[Record | Broken]:
    """Go through the rows once to report every broken one, and then stream them."""

    def items() -> Iterator[Item]:
        return (Item(f"row {number}", "", row) for number, row in enumerate(rows))

    findings = Findings()
    for _ in reader.scan_items("The table", items, findings, table):
        pass
    findings.settle(reader.skip_invalid)
    return reader.scan_items("The table", items, Findings(), table)


def _items(given: Iterable[object], reader: Reader) -> Iterator[Record | Broken]:
    """Each item is read on its own, so that no neighbour changes its answer."""
    stream, repairs = enumerate(given, 1), Counter[str]()
    while window := list(islice(stream, EARLY)):
        records, broken = [], []
        for position, item in window:
            if isinstance(item, Dialogue | Post | Broken):
                records.append(item)
                continue
            records.append(record := _record(position, item, reader, repairs))
            if isinstance(record, Broken) and record.is_fault:
                broken.append(record)
        refuse(broken, reader.skip_invalid)
        yield from records
    log_counts(repairs)


def _record(position: int, item: object, reader: Reader, repairs: Counter[str]) -> Record | Broken:
    entry = Entry(f"item {position}", {})
    try:
        entry = _entry(entry.where, position, item, reader)
        if entry.note and not entry.fault:
            name = values.key(entry.fields.get("id")) or str(position)
            return Broken(entry.where, entry.note, name, row=entry.row, is_fault=False)
        record = reader.record_of(entry, reader.kind or "dialogues", Path.cwd(), repairs, named=True)
        return check_files(replace(record, id=record.id or str(position)), repairs)
    except (ValueError, SarcasmError) as error:
        return Broken(entry.where, str(error), str(position), row=entry.row)


def _entry(where: str, position: int, item: object, reader: Reader) -> Entry:
    if isinstance(item, str):
        return Entry(where, {"text": str(item)}, note=None if item.strip() else user_tables.NO_TEXT)
    if isinstance(item, list | tuple) and reader.kind != "posts":
        return Entry(where, {"turns": list(item)})
    if not isinstance(item, Mapping):
        raise ValueError(f"it is {_described(item)}, and not text, a dict or a record")
    given = GivenRow(where, {str(name): cell for name, cell in item.items()})
    source = Source(Path.cwd() / "input", "it", reader.kind, columns=reader.columns, tasks=reader.tasks, keep_rows=True)
    if results.are_results([given]):
        return next(results.read_results(source, [given], Table()))
    if is_record(dict(given.cells), source):
        return Entry(where, renamed(values.as_json(dict(item)), reader.columns, {}))
    table = Table(user_tables.choose_columns(source, [given.cells]), Path.cwd())
    return user_tables.entry_of(given, position - 1, table)
