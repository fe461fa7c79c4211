"""JSON Lines and JSON."""

import json
from collections.abc import Iterable
from typing import IO

_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F))}


def json_line(item: object) -> str:
    """Return JSON on one line, with every control character escaped."""
    return json.dumps(item, ensure_ascii=False).translate(_ESCAPES)


def write_lines(items: Iterable[object], file: IO[str]) -> None:
    file.writelines(json_line(item) + "\n" for item in items)


def write_array(items: Iterable[object], file: IO[str]) -> None:
    file.write("[")
    for position, item in enumerate(items):
        file.write(f"{',' if position else ''}\n  {json_line(item)}")
    file.write("\n]\n")
