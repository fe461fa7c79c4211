"""Noticing that the words of a file's turns stand under a name that we don't know."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records.names import is_ours
from sarcasm_suite.records.turns import split_speaker

_ROWS_LOOKED_AT = 50
_WORDS_IN_A_NAME = 4


def no_text_column(source: Source, columns: Iterable[str], known: str) -> SarcasmError:
    unused = some(name for name in columns if name and not is_ours(name)) or "none"
    return SarcasmError(
        f"{source.name} has {known} but no text column. Name it with {argument('columns', 'text=NAME')}. "
        f"Columns that weren't recognised: {unused}."
    )


def refuse_names_as_transcripts(source: Source, columns: Collection[str], entries: Iterable[Entry]) -> None:
    """A ``dialogue`` column holds names, such as ``A`` or ``the kitchen``, if they are short and another says more."""
    if not source.needs_text or "dialogue" not in columns or "text" in columns or "turns" in columns:
        return
    words: Counter[str] = Counter()
    for entry in islice(entries, _ROWS_LOOKED_AT):
        cell = entry.fields.get("dialogue") or ""
        if not isinstance(cell, str) or len(cell.split()) > _WORDS_IN_A_NAME or "\n" in cell or split_speaker(cell):
            return
        words.update({name: len(value.split()) for name, value in entry.fields.items() if isinstance(value, str)})
    if any(total > words["dialogue"] for name, total in words.items() if not is_ours(name)):
        raise no_text_column(source, columns, "names of dialogues")
