"""Tables and JSON as published, item by item, so that a damaged item is one broken row."""

import csv
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sarcasm_suite._files import digest
from sarcasm_suite.datasets._base import Fields, File, Row
from sarcasm_suite.errors import SarcasmError

BINARY = {"0": 0, "1": 1}

_DELIMITERS = ",\t;"  # a spreadsheet may have saved the file again with another
_HEADER_WITHIN_LINES = 10
_DAMAGE = (KeyError, TypeError, ValueError)


class Item(NamedTuple):
    """A table's row or a JSON object. ``number`` counts from 1, and ``added`` holds columns that the set lacks."""

    where: str
    number: int
    value: dict[str, Any]
    fault: str | None = None
    added: Mapping[str, str] = {}

    def text(self, name: str) -> str:
        return as_text(self.value[name], name)

    def label(self, name: str, classes: Mapping[str, int]) -> int:
        given = self._plain(name)
        for word, label in classes.items():
            if word.lower() == given.lower():
                return label
        raise ValueError(f"its {name} is {given[:30]!r}, not {' or '.join(classes)}")

    def whole(self, name: str) -> int:
        given = self._plain(name)
        if not given.isdecimal():
            raise ValueError(f"its {name or 'index'} is {given[:30]!r}, not a whole number")
        return int(given)

    def _plain(self, name: str) -> str:
        return str(self.value[name]).strip().removesuffix(".0")


def rows(items: Iterable[Item], identify: Callable[[Item], str], convert: Callable[[Item], Fields]) -> Iterator[Row]:
    """Give each item its id and fields. One that either function refuses is a broken row."""
    for item in items:
        fields = {"id": f"row-{item.number}"}
        try:
            fields["id"] = identify(item)
            yield Row(item.where, fields if item.fault else {**item.added, **fields, **convert(item)}, item.fault)
        except _DAMAGE as error:
            cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else str(error)
            yield Row(item.where, fields, item.fault or cause)


def as_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"its {name} must be text, not {repr(value)[:30]}")
    return value.strip()


def unnamed_turns(texts: Iterable[Any]) -> list[dict[str, str]]:
    return [{"speaker": "", "text": as_text(text, "turn")} for text in texts]


def group_of(text: str) -> str:
    """A short name that records with the same text share."""
    return digest(text)[:12]


def first_lines(file: File, count: int = 5) -> list[str]:
    return [line for line in file.head().split("\n") if line.strip()][:count]


def has_columns(file: File, columns: Collection[str]) -> bool:
    """Whether a table's header has all these names."""
    return _header(file, columns) is not None


def table(file: File, columns: Collection[str]) -> Iterator[Item]:
    """The rows below a header that has these names."""
    header = _header(file, columns)
    if header is None:
        raise SarcasmError(f"{file.name}, line 1: the header should be {', '.join(columns)}. Fetch the file again.")
    line, delimiter, names = header
    for item in _items(file, names, delimiter, line):
        yield item._replace(added={name: cell for name, cell in item.value.items() if name and name not in columns})


def headless_table(file: File, columns: Sequence[str], delimiter: str) -> Iterator[Item]:
    return _items(file, columns, delimiter, 0)


def has_keys(file: File, keys: Collection[str]) -> bool:
    """Whether one of the first lines is a JSON object with these keys."""
    return any(_object("", 0, line).value.keys() >= set(keys) for line in first_lines(file))


def json_lines(file: File) -> Iterator[Item]:
    """One object a line, numbered by its line."""
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield _object(f"{file.name}, line {number}", number, line)


def json_document(file: File) -> Iterator[Item]:
    """The objects of a list, or those of an object, each with its ``key``."""
    try:
        content = json.loads("".join(file.lines()))
    except json.JSONDecodeError as error:
        raise SarcasmError(
            f"{file.name}, line {error.lineno}: not valid JSON ({error.msg}, column {error.colno})."
        ) from None
    except (ValueError, RecursionError) as error:
        raise SarcasmError(f"{file.name}: {error}.") from None
    pairs = content.items() if isinstance(content, dict) else (("", value) for value in content)
    for number, (key, value) in enumerate(pairs, 1):
        where = f"{file.name}, record {number}"
        if isinstance(value, dict):
            yield Item(where, number, value | {"key": key})
        else:
            yield Item(where, number, {"key": key}, "a record must be an object")


def _object(where: str, number: int, line: str) -> Item:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        return Item(where, number, {}, f"not valid JSON ({error.msg}, column {error.pos + 1})")
    except (ValueError, RecursionError) as error:
        return Item(where, number, {}, str(error))
    return Item(where, number, value) if isinstance(value, dict) else Item(where, number, {}, "it is no JSON object")


def _header(file: File, columns: Collection[str]) -> tuple[int, str, list[str]] | None:
    """The header's line, its delimiter, and its names as ``columns`` spells them."""
    spellings = {_squash(name): name for name in columns}
    for number, line in enumerate(file.head().split("\n")[:_HEADER_WITHIN_LINES], 1):
        for delimiter in _DELIMITERS:
            names = [spellings.get(_squash(name), name.strip(' "')) for name in line.split(delimiter)]
            if set(names) >= set(columns):
                return number, delimiter, names
    return None


def _squash(name: str) -> str:
    return re.sub(r"^unnamed: 0$|[\W_]", "", name.lower())  # pandas' name for a column that has none


def _items(file: File, names: Sequence[str], delimiter: str, skipped: int) -> Iterator[Item]:
    """Each row that isn't blank, placed at the line that it starts on."""
    reader = csv.reader(islice(file.lines(), skipped, None), delimiter=delimiter, strict=True)
    line, number = skipped + 1, 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                number += 1
                value: dict[str, str] = {}
                for name, cell in zip(names, cells, strict=False):
                    value.setdefault(name, cell)
                fault = None if len(cells) == len(names) else f"it has {len(cells)} cells, not {len(names)}"
                yield Item(f"{file.name}, line {line}", number, value, fault)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise SarcasmError(f"{file.name}, line {line}: a quote is unmatched ({error}). Fetch the file again.") from None
