"""Files that the tests of readers write, in each of the usual ways of saving text."""

import json
from pathlib import Path

import sarcasm_suite as ss
from sarcasm_suite.io import Reader, records_from

WAYS = {
    "byte order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "empty lines around it": lambda text: f"\n{text}\n\n".encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


def read(content, name="input", **options):
    """Read text, or values as JSON, and check that every way of saving it gives the same records."""
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    Path(name).write_text(text, encoding="utf-8")
    records = ss.read(name, **options)
    for way, saved in WAYS.items():
        Path(f"other-{name}").write_bytes(saved(text))
        assert ss.read(f"other-{name}", **options) == records, way
    return records


def turns(content, name="input", **options):
    """Return the turns of a file that is one whole conversation."""
    (record,) = read(content, name, **options)
    assert record.is_conversation
    return record.turns


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_models_get(given, kind="dialogues", **columns):
    """Return the records that a model is given for a file's name, a DataFrame or a data set."""
    return list(records_from(Path(given) if isinstance(given, str) else given, Reader(kind, columns)))
