"""Whatever a Python caller gives a model, as a stream of records."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.notices import log, log_counts
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.habits import mostly_named
from sarcasm_suite.io.media_checks import check_files
from sarcasm_suite.io.readers.entry import EARLY
from sarcasm_suite.io.readers.items import Item, renamed
from sarcasm_suite.io.reading import Reader, located
from sarcasm_suite.records import Dialogue, Post, Record, names, schema, values
from sarcasm_suite.records.problems import Broken, Findings, refuse

_ACCEPTED = "text, a dict, a record, a list or generator of those, a DataFrame, a Hugging Face Dataset or a Path"


def records_from(given: Any, reader: Reader, transcripts: bool = False) -> Iterator[Record | Broken]:
    """A table or a file is read as the commands read one. Anything else gives one record an item.

    ``transcripts`` takes every string for one, a line a turn, even if few of the strings name a speaker.
    """
    reader = replace(reader, keep_names=True)
    names.check_mapping(reader.columns)
    if isinstance(given, os.PathLike):
        return _file(given, reader)
    if isinstance(given, Mapping) and any(map(_is_dataset, given.values())):
        raise SarcasmError(f"Choose one of this data set's splits, as in data[{next(iter(given))!r}].")
    if _is_dataset(given) or _is_frame(given):
        return _table(given, reader)
    if isinstance(given, str):
        with suppress(OSError, ValueError):  # too long to be a name, or it holds a NUL
            if Path(given).is_file():
                log.warning(f"{given!r} is taken as text. To read that file, give Path({given!r}).")
        return _items([given], reader, transcripts=True)
    if isinstance(given, Mapping | Dialogue | Post):
        return _items([given], reader, transcripts)
    if not isinstance(given, Iterable) or isinstance(given, bytes | bytearray | set | frozenset):
        raise SarcasmError(f"A model takes {_ACCEPTED}, not {_described(given)}.")
    return _items(given, reader, transcripts)


def _is_frame(given: Any) -> bool:
    return hasattr(given, "columns") and hasattr(given, "itertuples")


def _is_dataset(given: Any) -> bool:
    return hasattr(given, "column_names") and hasattr(given, "features")


def _described(value: Any) -> str:
    return str(value) if value is None or values.as_json(value) is None else f"a value of type {type(value).__name__}"


def _file(path: os.PathLike[str], reader: Reader) -> Iterator[Record | Broken]:
    with located(path) as found:
        findings = Findings()
        reader.settle(findings, sum(not isinstance(each, Broken) for each in reader.scan(found, None, findings)), path)
        yield from reader.scan(found, None, Findings())


def _table(table: Any, reader: Reader) -> Iterator[Record | Broken]:
    from PIL.Image import Image

    def rows() -> Iterable[dict[Any, Any]]:
        if not _is_frame(table):
            return table
        return (dict(zip(table.columns, row, strict=True)) for row in table.itertuples(index=False, name=None))

    def items() -> Iterator[Item]:
        for number, row in enumerate(rows()):
            own = {name: value for name, value in row.items() if not isinstance(value, Image)}
            yield Item(f"row {number}", "", values.as_json(own))

    if _is_frame(table) and table.columns.has_duplicates:
        raise SarcasmError(f"The column {table.columns[table.columns.duplicated()][0]!r} stands twice. Rename one.")
    findings = Findings()
    number = sum(1 for _ in reader.scan_items("The table", items, findings, is_table=True))
    findings.settle(reader.skip_invalid)
    records = reader.scan_items("The table", items, Findings(), is_table=True)
    if reader.kind != "posts" or _is_frame(table) or not number:
        return records
    pictures = (next((value for value in row.values() if isinstance(value, Image)), None) for row in rows())
    return (
        replace(each, picture=picture.convert("RGB")) if picture and isinstance(each, Post) else each
        for each, picture in zip(records, pictures, strict=True)
    )


def _items(given: Iterable[Any], reader: Reader, transcripts: bool) -> Iterator[Record | Broken]:
    stream, repairs, named = enumerate(given, 1), Counter[str](), None
    while window := list(islice(stream, EARLY)):
        if named is None:
            named = transcripts or mostly_named(item for _, item in window if isinstance(item, str))
        records = [_record(position, item, reader, named, repairs) for position, item in window]
        broken = [
            new for new, (_, old) in zip(records, window, strict=True) if isinstance(new, Broken) and new is not old
        ]
        refuse(broken, reader.skip_invalid)
        yield from records
    log_counts(repairs)


def _record(position: int, item: Any, reader: Reader, named: bool, repairs: Counter[str]) -> Record | Broken:
    if isinstance(item, Dialogue | Post | Broken):
        return item
    kind, theirs = reader.kind or "dialogues", dict[str, str]()
    try:
        if isinstance(item, Mapping):
            fields = renamed(values.as_json(dict(item)), reader.columns, theirs)
            if not names.TEXT_FIELDS.intersection(fields):
                raise ValueError(f"it has no text; name one of its keys ({', '.join(fields)}) with columns=")
        elif isinstance(item, str):
            fields = {"turns" if named and kind == "dialogues" and item.strip() else "text": item}
        elif isinstance(item, list | tuple) and kind == "dialogues":
            fields = {"turns": list(item)}
        else:
            raise ValueError(f"it is {_described(item)}, and not text, a dict or a record")
        record = schema.build(fields, kind, Path.cwd(), repairs, named or not isinstance(item, str))
        return check_files(replace(record, id=record.id or str(position), column_names=theirs), repairs)
    except (ValueError, SarcasmError) as error:
        return Broken(f"item {position}", str(error), str(position))
