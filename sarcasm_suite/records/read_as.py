"""The ``read_as`` cell, by which each row of results says how it is to be read again.

It is a cell and not the file's metadata, so that it outlasts sorting, filtering and saving in another format.
"""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from sarcasm_suite.errors import SarcasmError

FORMAT_VERSION = 2  # version 1 is a table of records, which has no such cell

_OPENING = re.compile(r"sarcasm-suite (\d{1,9})(;|$)")
_NEEDS_ESCAPE = re.compile(r"[;=%\x00-\x1f]|^\s|\s$")


def to_cell(settings: Mapping[str, str]) -> str:
    """Return a cell such as ``sarcasm-suite 2; text=review``."""
    return "; ".join(filter(None, [f"sarcasm-suite {FORMAT_VERSION}", pairs_to_text(settings)]))


def is_ours(cell: object) -> bool:
    return isinstance(cell, str) and _OPENING.match(cell) is not None


def from_cell(cell: str, where: str) -> dict[str, str]:
    """Return the settings of a cell that is ours.

    Raises:
        SarcasmError: A later release wrote it.
    """
    opening, _, settings = cell.partition(";")
    if (version := int(opening.split()[1])) > FORMAT_VERSION:
        raise SarcasmError(
            f"{where} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade sarcasm-suite."
        )
    return pairs_from_text(settings)


def pairs_to_text(pairs: Mapping[str, str]) -> str:
    return "; ".join(f"{_escaped(name)}={_escaped(value)}" for name, value in pairs.items())


def pairs_from_text(text: str) -> dict[str, str]:
    pairs = (part.strip().partition("=") for part in text.split(";") if part.strip())
    return {unquote(name): unquote(value) for name, _, value in pairs}


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: quote(found[0], safe=""), text)
