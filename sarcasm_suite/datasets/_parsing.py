"""Tables and JSON as published, item by item, so that a damaged item is one broken row."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from sarcasm_suite._utils.files import digest
from sarcasm_suite.datasets._base import Entry, Fields, TextFile
from sarcasm_suite.errors import SarcasmError

BINARY = {"0": 0, "1": 1}

_DELIMITERS = ",\t;"  # a spreadsheet may have saved the file again with another
_HEADER_WITHIN_LINES = 10
_DAMAGE = (KeyError, TypeError, ValueError)


class Item(NamedTuple):
    """A table's row or a JSON object. ``number`` counts from 1, and ``added`` holds columns that the set lacks."""

    where: str
    number: int
    value: Fields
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


def rows(items: Iterable[Item], identify: Callable[[Item], str], convert: Callable[[Item], Fields]) -> Iterator[Entry]:
    """Give each item its id and fields. One that either function refuses is a broken row."""
    for item in items:
        fields = {"id": f"row-{item.number}"}
        try:
            fields["id"] = identify(item)
            yield Entry(item.where, fields if item.fault else {**item.added, **fields, **convert(item)}, item.fault)
        except _DAMAGE as error:
            cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else str(error)
            yield Entry(item.where, fields, item.fault or cause)


def as_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"its {name} must be text, not {repr(value)[:30]}")
    return value.strip()


def unnamed_turns(texts: Iterable[object]) -> list[dict[str, str]]:
    return [{"speaker": "", "text": as_text(text, "turn")} for text in texts]


def group_of(text: str) -> str:
    """A short name that records with the same text share."""
    return digest(text)[:12]


def first_lines(file: TextFile, count: int = 5) -> list[str]:
    return [line for line in file.head().split("\n") if line.strip()][:count]


def has_columns(columns: Collection[str]) -> Callable[[TextFile], bool]:
    """Recognises a table whose header has all these names."""
    return lambda file: _header(file, columns) is not None


def table(file: TextFile, columns: Collection[str]) -> Iterator[Item]:
    """The rows below a header that has these names."""
    header = _header(file, columns)
    if header is None:
        raise SarcasmError(f"{file.name}, line 1: the header should be {', '.join(columns)}. Fetch the file again.")
    line, delimiter, names = header
    for item in headless_table(file, names, delimiter, line):
        yield item._replace(added={name: cell for name, cell in item.value.items() if name and name not in columns})


def headless_table(file: TextFile, names: Sequence[str], delimiter: str, skipped: int = 0) -> Iterator[Item]:
    """Each row that isn't blank, placed at the line that it starts on."""
    filled = (row for row in file.csv_rows(delimiter, skipped) if any(map(str.strip, row[1])))
    for number, (line, cells) in enumerate(filled, 1):
        fault = None if len(cells) == len(names) else f"it has {len(cells)} cells, not {len(names)}"
        yield Item(file.line(line), number, {name: cells[names.index(name)] for name in names[: len(cells)]}, fault)


def has_keys(*keys: str) -> Callable[[TextFile], bool]:
    """Recognises a file in which one of the first lines is a JSON object with these keys."""
    return lambda file: any(item.value.keys() >= set(keys) for item in islice(json_lines(file), 5))


def json_lines(file: TextFile) -> Iterator[Item]:
    """One object a line, numbered by its line."""
    return (_object(file.line(number), number, value) for number, value in file.json_lines())


def json_document(file: TextFile) -> Iterator[Item]:
    """The objects of a list, or those of an object, each with its ``key``."""
    for content in file.json_values():
        pairs = content.items() if isinstance(content, dict) else (("", value) for value in content)
        for number, (key, value) in enumerate(pairs, 1):
            yield _object(f"{file.name}, record {number}", number, value, key=key)


def _object(where: str, number: int, value: object, **more: str) -> Item:
    if isinstance(value, dict):
        return Item(where, number, value | more)
    return Item(where, number, more, str(value) if isinstance(value, ValueError) else "a record must be an object")


def _header(file: TextFile, columns: Collection[str]) -> tuple[int, str, list[str]] | None:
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
