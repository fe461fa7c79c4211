"""Column and field names as people write them, to the names of our record fields."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from sarcasm_suite.errors import SarcasmError, argument, unknown

_SYNONYMS = {
    "id": "id uid tweetid postid recordid utteranceid imgid",
    "dialogue": "dialogue dialog conversation chat thread scene",
    "dialogue_id": "dialogueid dialogid conversationid convid chatid threadid sceneid",
    "turn": "turn turnid turnnumber turnindex turnno",
    "turns": "turns transcript utterances messages conversations",
    "context": "context history",
    "speaker": "speaker speakername character",
    "text": "text utterance sentence tweet tweettext post message caption content",
    "explanation": "explanation",
    "english_explanation": "englishexplanation",
    "target": "target sarcasmtarget",
    "targets": "targets spans",
    "boxes": "boxes box bbox bboxes",
    "image": "image picture photo img imagepath imagefile",
    "audio": "audio audiopath audiofile",
    "video": "video videopath videofile clip",
    "start": "start starttime",
    "end": "end endtime",
    "group": "group episode episodename show",
    "split": "split",
    "labels": "labels",
    "scores": "scores",
    "labels.sarcasm": "sarcasm sarcastic issarcastic issarcasm",
    "labels.humour": "humour humor humorous ishumor ishumour",
    "labels.emotion": "emotion",
    "labels.label": "label",
}
_FIELDS = {word: field for field, words in _SYNONYMS.items() for word in words.split()}
_NESTED = re.compile(r"labels?\s*[._: ]\s*(.+)", re.IGNORECASE)
_NEXT_PAIR = re.compile(r",(?=\s*(labels\.[^,=]+?|\w+)\s*=)")

TEXT_FIELDS = frozenset({"text", "turns", "dialogue"})


@lru_cache(maxsize=1024)
def squash(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def task_name(name: str) -> str:
    """A key of ``labels``: ``Humor`` is ``humour``."""
    known = _FIELDS.get(squash(name), "")
    return known.removeprefix("labels.") if known.startswith("labels.") else name.strip()


def is_ours(field: str) -> bool:
    return field in _SYNONYMS or field.startswith("labels.")


def parse_mapping(text: str) -> dict[str, str]:
    """Read ``text=Body,speaker=Name``. A comma that no field follows is part of a column's name.

    Raises:
        SarcasmError: A part isn't ``FIELD=NAME``.
    """

    def is_meant_as_field(word: str) -> bool:
        return is_ours(word) or bool(difflib.get_close_matches(word.lower(), _SYNONYMS, cutoff=0.8))

    commas = [comma.start() for comma in _NEXT_PAIR.finditer(text) if is_meant_as_field(comma[1])]
    pairs = [text[start + 1 : end].partition("=") for start, end in zip([-1, *commas], [*commas, None], strict=True)]
    if not all(field.strip() and name.strip() for field, _, name in pairs):
        raise SarcasmError(f"Give FIELD=NAME, as in {argument('columns', 'text=Body')}, and not {text!r}.")
    return {field.strip(): name.strip() for field, _, name in pairs}


def check_mapping(columns: Mapping[str, str]) -> None:
    for field in columns:
        if not is_ours(field):
            raise unknown(f"field in {argument('columns', None)}", field, _SYNONYMS)


def field_for(name: str, columns: Mapping[str, str]) -> str | None:
    """The field that a column holds, or None. ``columns`` maps fields to the user's names, and wins."""
    for field, theirs in columns.items():
        if squash(theirs) == squash(name):
            return field
    nested = _NESTED.fullmatch(name.strip())
    known = f"labels.{task_name(nested[1])}" if nested else _FIELDS.get(squash(name))
    return None if known in columns else known


def match(names: Iterable[str], columns: Mapping[str, str], needed: Collection[str] | None = None) -> dict[str, str]:
    """Map each name that we know to its field. Of two names for one field, the one that is spelt so wins.

    Raises:
        SarcasmError: Two names could be one of the ``needed`` fields. By default every field is needed. Names that
            could be any other field are both left unread.
    """
    rivals: dict[str, list[str]] = {}
    for name in names:
        if field := field_for(name, columns):
            rivals.setdefault(field, []).append(name)
    matched = {}
    for field, found in rivals.items():
        exact = [name for name in found if name == columns.get(field)]
        best = found if len(found) == 1 else exact or [name for name in found if squash(name) == squash(field)]
        is_spare = field == "text" and "turns" in rivals and "text" not in columns  # the turns hold the words
        if len(best) == 1:
            matched[best[0]] = field
        elif (needed is None or field in needed) and not is_spare:
            choice = argument("columns", f"{field}=NAME")
            raise SarcasmError(f"{' and '.join(map(repr, found))} could each be the {field}. Choose with {choice}.")
    return matched


def rename(names: Collection[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Map every name: to its field, or to itself. One whose field ``columns`` gave away becomes ``column NAME``."""
    matched = match(names, columns)
    given_away = {name for name in names if name in columns or f"labels.{task_name(name)}" in columns}
    given_away |= {
        name for name in names if (own := field_for(name, {}) or "").startswith("labels.") and own in columns
    }
    return {name: matched.get(name) or (f"column {name}" if name in given_away else name) for name in names}


def nested(value: object, path: str) -> list[object]:
    """Return what a path such as ``a.b.0`` leads to, as a list of one or none."""
    for step in path.split("."):
        inner = enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, Mapping) else ()
        if not (found := [each for name, each in inner if squash(str(name)) == squash(step)]):
            return []
        value = found[0]
    return [value]


def paths(item: Mapping[str, object], depth: int = 3) -> Iterator[str]:
    """Yield the path of each value of an object."""
    for name, value in item.items():
        if isinstance(value, dict) and value and depth:
            yield from (f"{name}.{inner}" for inner in paths(value, depth - 1))
        else:
            yield name
