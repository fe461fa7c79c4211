"""What only a file as a whole can tell: the kind of its records, whether it names speakers, what its labels mean."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from sarcasm_suite._utils.spilling import SpillingSet
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import EARLY, Entry
from sarcasm_suite.records import Fields, Kind, Label, Record, schema, values
from sarcasm_suite.records.schema import AnyRecord
from sarcasm_suite.records.turns import split_speaker

Entries = Callable[[], Iterable[Entry]]

_NAMED_SHARE = 0.6  # of the texts that open with words and a colon, for those words to be speakers


class Habits:
    """Layout choices inferred from a file's first rows."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        early = [entry.fields for entry in islice(entries(), EARLY) if not entry.fault]
        self.kind: Kind = schema.kind_of({name for fields in early for name in fields}) if early else "dialogues"
        self.names_speakers = mostly_named(text for fields in early for text in _spoken(fields))
        self._has_ids = any(not values.is_blank(fields.get("id")) for fields in early)

    def free_id(self, position: str) -> str:
        """The id of a record that has none: its position, unless another record has that as its own."""
        return f"row-{position}" if self._has_ids and position in self._ids else position

    @cached_property
    def _ids(self) -> SpillingSet[str]:
        return SpillingSet(values.key(entry.fields.get("id")) for entry in self._entries())


class LabelUse:
    """The labels of a data set's files. They are read through only if a label's meaning depends on the others."""

    def __init__(self, files: Sequence[Entries], keep_words: bool) -> None:
        self._files, self._keep_words = files, keep_words

    def settled(self, file: int, record: Record, repairs: Counter[str]) -> Record:
        """A split whose labels are all -1 is unlabelled, and two words for yes and no are 1 and 0."""
        for task, label in (record.labels or {}).items():
            if label == -1 and self._found.get((task, file, record.split or "")) == {-1}:
                repairs[f"Records read as having no {task} label, since all of their split has -1"] += 1
                record = replace(record, labels={t: v for t, v in (record.labels or {}).items() if t != task} or None)
            elif not self._keep_words and values.yes_or_no(label) != label and task in self._yes_or_no:
                record = as_yes_or_no(record, [task])
        return record

    @cached_property
    def _found(self) -> dict[tuple[str, int, str], set[Label]]:
        found: dict[tuple[str, int, str], set[Label]] = {}
        for file, entries in enumerate(self._files):
            for entry in entries():
                with suppress(ValueError, SarcasmError):  # the reader reports it
                    split = values.split(values.key(entry.fields.get("split")))
                    for task, label in (schema.take_labels(dict(entry.fields)) or {}).items():
                        found.setdefault((task, file, split), set()).update(values.classes(label))
        return found

    @cached_property
    def _yes_or_no(self) -> set[str]:
        """The tasks in which no two words would become one class, as ``irony`` and ``sarcasm`` would."""
        classes: dict[str, set[Label]] = {}
        for (task, _, _), own in self._found.items():
            classes.setdefault(task, set()).update(own if own != {-1} else ())
        return {task for task, own in classes.items() if task != "emotion" and _are_two_sides(own)}


def mostly_named(texts: Iterable[str]) -> bool:
    named = [split_speaker(text) is not None for text in texts if text.strip()]
    return sum(named) >= _NAMED_SHARE * len(named)


def as_yes_or_no(record: AnyRecord, tasks: Collection[str]) -> AnyRecord:
    """The record with these tasks' words for yes and no as 1 and 0, in its labels and its scores."""
    labels = {task: values.yes_or_no(v) if task in tasks else v for task, v in (record.labels or {}).items()}
    scores = {
        task: {str(values.yes_or_no(name)): chance for name, chance in own.items()} if task in tasks else own
        for task, own in (record.scores or {}).items()
    }
    return replace(record, labels=labels or None, scores=scores or None)


def _are_two_sides(classes: set[Label]) -> bool:
    words = {name.replace("-", "_").replace(" ", "_") for name in classes if isinstance(name, str)}
    sides = [values.yes_or_no(word) for word in words]
    return len(set(sides)) == len(sides) and {*sides, *(name for name in classes if isinstance(name, int))} <= {0, 1}


def _spoken(fields: Fields) -> Iterator[str]:
    """The texts that would open with a name, if this file named its speakers there."""
    for name in ("context", "turns") if "speaker" in fields else ("context", "turns", "text"):
        value = fields.get(name)
        if isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError):
                value = schema.structured(value)
        if isinstance(value, list):
            yield from (item for item in value if isinstance(item, str))
        elif isinstance(value, str) and name != "turns":
            yield value
