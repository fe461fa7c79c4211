"""Columns that have the name of one of our fields, but whose values show that they are something else."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import names, schema, values

_FLAG = re.compile(r"true|false|wahr|falsch|vrai|faux|verdadero|falso", re.IGNORECASE)
_NUMBER_OR_ANSWER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?|yes|no|y|n|t|f", re.IGNORECASE)
_ADDRESS = re.compile(r"(https?:)?//\S+")
_DATE = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}\b.*|\d{4}-\d\d-\d\dT.*")
_LETTER = re.compile(r"[^\W\d_]")


def lookalikes(source: Source, early: Sequence[Mapping[str, object]]) -> list[str]:
    """Return the columns that only pass through, whatever their names. One that the user names is never among them."""
    if not source.needs_text:  # predictions and ratings have only our fields
        return []
    fields = {name: names.field_for(name, source.columns) for cells in early for name in cells}
    found = []
    for name, field in fields.items():
        if field is None or field in source.columns or not (filled := _filled(early, name)):
            continue
        if field in ("text", "turns", "context"):
            is_lookalike = _has_no_words(filled) and (name != field or _others_have_words(early, fields))
        elif field in ("image", "audio", "video"):
            is_lookalike = "boxes" not in fields.values() and not any(map(_could_be_file, filled))
        elif field in ("start", "end"):
            is_lookalike = all(isinstance(value, str) and _DATE.fullmatch(value.strip()) for value in filled)
        else:
            is_lookalike = field == "labels" and not _could_be_labels(filled)
        if is_lookalike:
            found.append(name)
    return found


def set_aside(name: str, unread: Collection[str]) -> str:
    """Return a column's name in a data set's records, where a lookalike mustn't be taken for our field."""
    return f"column {name}" if name in unread else name


def no_text(source: Source, early: Sequence[Mapping[str, object]]) -> SarcasmError:
    """Return the error for a table or a file of objects in which nothing is known to be the text."""
    keys = some(dict.fromkeys(" ".join(path.split()) for cells in early for path in names.paths(cells)), 30)
    wordless = [name for name in lookalikes(source, early) if names.field_for(name, {}) == "text"]
    why = f" ({some(map(repr, wordless))} holds no words)" if wordless else ""
    return SarcasmError(
        f"{source.name} has no text{why}. Its keys are: {keys}. Name one with {argument('columns', 'text=NAME')}."
    )


def _filled(early: Iterable[Mapping[str, object]], name: str) -> list[object]:
    cells = (cells.get(name) for cells in early)
    return [cell for cell in map(values.as_json, cells) if not values.is_blank(cell)]


def _has_no_words(filled: Sequence[object]) -> bool:
    """Tell a column of flags, numbers or objects. A single "42" or "no" may well be what someone wrote."""

    def is_wordless(value: object) -> bool:
        if not isinstance(value, str):
            return not isinstance(value, list)
        return bool(_FLAG.fullmatch(value.strip()) or (len(filled) > 1 and _NUMBER_OR_ANSWER.fullmatch(value.strip())))

    return all(map(is_wordless, filled))


def _others_have_words(early: Sequence[Mapping[str, object]], fields: Mapping[str, str | None]) -> bool:
    others = [_filled(early, name) for name, field in fields.items() if field in (None, "text")]
    if any(isinstance(value, dict) for filled in others for value in filled):
        return True
    return any(_LETTER.search(str(filled)) and not _has_no_words(filled) for filled in others)


def _could_be_file(value: object) -> bool:
    if not isinstance(value, str):
        return False
    return not (_ADDRESS.fullmatch(value.strip()) or _FLAG.fullmatch(value.strip()) or value.startswith(("{", "[")))


def _could_be_labels(filled: Sequence[object]) -> bool:
    """Ours are an object of classes. doccano's are spans, or at most one class."""
    try:
        given = [schema.structured(value) for value in filled]
    except ValueError:
        return True  # a broken cell of ours, which is reported as that
    if all(isinstance(value, list) for value in given):
        return all(map(_could_be_doccanos, given))
    objects = [value for value in given if isinstance(value, dict)]
    flat = [value for value in objects if not any(isinstance(inner, dict) for inner in value.values())]
    return any(inner is not None for value in flat for inner in value.values()) or len(flat) == len(given)


def _could_be_doccanos(marks: list[object]) -> bool:
    if all(isinstance(mark, list) or (isinstance(mark, dict) and "start_offset" in mark) for mark in marks):
        return True
    return len(marks) == 1 and isinstance(marks[0], str)
