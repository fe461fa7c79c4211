"""A record as release 0.1.0 gave it to a checksum, so that a run which it started can be resumed.

That release kept some fields just as the file spelt them, such as ``"True"`` for ``reviewed``. They are now parsed.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sarcasm_suite.io.readers.entry import Entry
from sarcasm_suite.io.reading import Reader
from sarcasm_suite.records import Fields, Kind, Record, schema, values

_UNPARSED = (
    *("reviewed", "explanation_applies", "attention", "gates", "models"),
    *("analysis_note", "sarcastic_sentence", "surface_sentiment"),
)
_KEPT_UNDER = "fields as 0.1.0 read them"


class SpellingReader(Reader):
    """Reads as any reader does, and also keeps those fields' spelling in ``extra``."""

    def record_of(self, entry: Entry, kind: Kind, folder: Path, repairs: Counter[str], named: bool) -> Record:
        record, fields = super().record_of(entry, kind, folder, repairs, named), entry.fields
        spelt = {name: fields[name] for name in _UNPARSED if name in fields}
        if kind == "dialogues":
            for name in fields.keys() & {"targets", "boxes"}:
                if "turns" not in fields:
                    spelt[name] = fields[name]
                elif not values.is_blank(fields[name]):
                    spelt[name] = schema.structured(fields[name])
            if "image" in fields and values.is_blank(fields["image"]):
                spelt["image"] = fields["image"]
        return replace(record, extra=record.extra | {_KEPT_UNDER: spelt})


def as_first_spelt(content: Fields) -> Fields:
    """Put the spelling that a ``SpellingReader`` kept in the place of the parsed values. Other content is unchanged."""
    spelt: Fields = content.get(_KEPT_UNDER, {})
    return {name: value for name, value in content.items() if name != _KEPT_UNDER} | spelt
