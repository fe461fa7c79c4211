"""The one reading layer behind every command and ``ss.read``."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.spilling import SpillingSet
from sarcasm_suite.datasets import DATA_SETS
from sarcasm_suite.errors import SarcasmError, some, unknown
from sarcasm_suite.io.habits import Habits, LabelUse
from sarcasm_suite.io.media_checks import check_files
from sarcasm_suite.io.readers.detect import data_files, read_entries, split_named
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.io.readers.public_sets import data_set_of
from sarcasm_suite.io.reviews import with_review
from sarcasm_suite.io.row_views import view_of
from sarcasm_suite.records import Fields, Kind, Post, Record, Records, names, schema, values
from sarcasm_suite.records.problems import Broken, Findings
from sarcasm_suite.records.rows import Table


def read(
    source: str | os.PathLike[str],
    split: str | None = None,
    *,
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    skip_invalid: bool = False,
    allow_missing_pictures: bool = False,
    encoding: str | None = None,
) -> Records[Any]:
    """Read dialogues or posts from a file or a data set folder, with the decisions of its review applied.

    Example:
        >>> dialogues = ss.read("data/wits", split="test")
        >>> posts = ss.read("posts.csv", columns={"text": "Body"})

    Args:
        source: A file or folder in any format that we read, or ``-`` for standard input.
        split: Keep only this split.
        kind: ``dialogues`` or ``posts``, where the columns don't say.
        columns: Your column's name for a field, as in ``{"text": "Body", "labels.stance": "Stance"}``.
        skip_invalid: Leave broken records out and count them, instead of raising an error that lists them.
        allow_missing_pictures: Keep a post whose picture is missing, without it.
        encoding: That of a text file which isn't Unicode or Windows-1252, such as ``cp1251``.

    Returns:
        The records of a data set, in which rows that are turns are gathered into dialogues. To have every row of a
        table analysed, give its ``Path`` to ``ss.analyse`` or to a predictor instead.

    Raises:
        SarcasmError: The source is missing, can't be understood, or has broken records.
    """
    reader = Reader(kind, columns or {}, skip_invalid, allow_missing_pictures, encoding=encoding)
    return reader.read(source, split)


@dataclass(frozen=True)
class Reader:
    """Reading with a set of options.

    ``open_files=False`` leaves pictures and clips unchecked, and ``follow_paths=False`` leaves their names mere text.
    ``label_words`` leaves ``not_sarcasm`` a word. ``keep_rows`` reads a model's input: every row of a
    table is then one record, and keeps its ``row`` for the result to be joined to. ``apply_reviews=False``
    gives a file as it is, without the decisions that are kept beside it.
    """

    kind: Kind | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    skip_invalid: bool = False
    allow_missing_pictures: bool = False
    open_files: bool = True
    tasks: tuple[str, ...] = ()
    encoding: str | None = None
    label_words: bool = False
    keep_rows: bool = False
    follow_paths: bool = True
    apply_reviews: bool = True

    def __post_init__(self) -> None:
        if self.kind not in (None, "dialogues", "posts"):
            raise unknown("kind", str(self.kind), ("dialogues", "posts"))
        if not isinstance(self.columns, Mapping) or not all(isinstance(each, str) for each in self.columns.values()):
            raise SarcasmError(f'columns maps fields to your names, as in {{"text": "review"}}, not {self.columns!r}.')

    def read(self, source: str | os.PathLike[str], split: str | None = None) -> Records[Any]:
        """All the sound records. Broken ones are reported together."""
        findings = Findings()
        with located(source) as path:
            records = Records(item for item in self.scan(path, split, findings) if not isinstance(item, Broken))
        self.settle(findings, source)
        return records

    def settle(self, findings: Findings, source: object) -> None:
        """Report what a whole pass over ``source`` found."""
        findings.settle(self.skip_invalid, is_data_set=not self.keep_rows)
        if not findings.nouns and not (self.keep_rows and findings.blank):
            raise SarcasmError(f"{'Standard input' if source == '-' else source} has no records that can be used.")

    def scan(self, path: "Located", split: str | None, findings: Findings) -> Iterator[Record | Broken]:
        """Stream the records in order, with each broken one in its place and in ``findings``."""
        names.check_mapping(self.columns)
        wanted = split and values.split(split)
        present: set[str | None] = set()
        files = data_files(path.path) if path.path.is_dir() else [path.path]
        sources = [replace(self._source(file, path.name or str(file)), folder=path.folder) for file in files]
        labels = LabelUse([partial(read_entries, source.quiet()) for source in sources], self.label_words)
        for number, source in enumerate(sources):
            if wanted and len(files) > 1 and source.split != wanted:
                present.add(source.split)
                continue
            folder, settled = path.folder or source.path.parent, partial(labels.settled, number)
            items = self._records(source, read_entries, folder, settled, named_by_split=len(files) > 1)
            for item in with_review(items, source.path, findings.repairs) if self.apply_reviews else items:
                present.add(item.split)
                if not wanted or item.split == wanted or (isinstance(item, Broken) and item.split is None):
                    findings.note(item, source.repairs, is_public=source.layout is not None)
                    yield item
                source.repairs.clear()
            findings.repairs.update(+source.repairs if not wanted else {})
            findings.columns = findings.columns or source.column_names
        if wanted and present and wanted not in present:
            others = some(sorted(filter(None, present))) or "no splits; `sarcasm data split` makes them"
            raise SarcasmError(f"{path.name or path.path} has no {wanted} split. It has {others}.")

    def scan_items(
        self, name: str, items: Callable[[], Iterable[Item]], findings: Findings, table: Table | None = None
    ) -> Iterator[Record | Broken]:
        """As ``scan``, for values that are in memory. Their paths start from the working folder."""
        names.check_mapping(self.columns)
        source = self._own_source(Path.cwd() / "input", name)

        def entries(source: Source) -> Iterator[Entry]:
            return read_items(source, items, table)

        labels = LabelUse([partial(entries, source.quiet())], self.label_words)
        for item in self._records(source, entries, Path.cwd(), partial(labels.settled, 0), named_by_split=False):
            findings.note(item, source.repairs)
            source.repairs.clear()
            yield item

    def _source(self, file: Path, name: str) -> Source:
        """A public set's file has its own reader, unless the user says what its columns hold."""
        data_set = None if self.columns else data_set_of(file)
        if data_set and (layout := data_set.layout):
            return Source(file, name, self.kind or layout.kind, layout.splits[file.name], layout=layout)
        return self._own_source(file, name)

    def _own_source(self, file: Path, name: str) -> Source:
        source = Source(file, name, self.kind, split_named(file), self.columns, tasks=self.tasks)
        return replace(source, encoding=self.encoding, follow_paths=self.follow_paths, keep_rows=self.keep_rows)

    def _records(
        self,
        source: Source,
        entries: Callable[[Source], Iterator[Entry]],
        folder: Path,
        settled: Callable[[Record, Counter[str]], Record],
        named_by_split: bool,
    ) -> Iterator[Record | Broken]:
        seen: SpillingSet[tuple[str | None, str]] = SpillingSet()
        habits = Habits(partial(entries, source.quiet()))
        kind, folder = source.kind or habits.kind, folder.absolute()
        for position, entry in enumerate(entries(source), 1):
            fallback = f"{source.split}-{position}" if named_by_split and source.split else str(position)
            given_id, given_split = entry.fields.get("id"), entry.fields.get("split")
            name = fallback if values.is_blank(given_id) else values.key(given_id)[:80]
            split = values.split(given_split) if isinstance(given_split, str) and not named_by_split else None
            if note := None if entry.fault else entry.note or _stored_error(entry.fields):
                yield Broken(entry.where, note, name, split or source.split, entry.row, is_fault=False)
                continue
            try:
                record = settled(
                    self.record_of(entry, kind, folder, source.repairs, habits.names_speakers), source.repairs
                )
                if named_by_split and (record.split or source.split) != source.split:
                    raise ValueError(f"its split is {record.split}, but its file's name says {source.split}")
                record = replace(record, id=record.id or habits.free_id(fallback), split=record.split or source.split)
                while (record.split, record.id) in seen:
                    if entry.row is None:
                        raise ValueError("an earlier record has the same id")
                    record = replace(record, id=f"{record.id}-row-{position}")  # the user's column is left as it is
                seen.add((record.split, record.id))
                yield check_files(record, source.repairs, self.allow_missing_pictures) if self.open_files else record
            except (ValueError, SarcasmError) as error:
                yield Broken(entry.where, str(error), name, split or source.split, entry.row)

    def record_of(self, entry: Entry, kind: Kind, folder: Path, repairs: Counter[str], named: bool) -> Record:
        """Make an entry's record. ``named`` says whether its text may open with a speaker's name.

        Raises:
            ValueError: The entry is broken.
        """
        if entry.fault:
            raise ValueError(entry.fault)
        if entry.row is not None:
            return view_of(entry.row, entry.fields, kind, repairs, named)
        fields = entry.fields if self.follow_paths else _without_paths(entry.fields, repairs)
        record = schema.build(fields, kind, folder, repairs, named)
        if isinstance(record, Post):
            return record
        if self.keep_rows and "text" in fields:  # a result has the text under the name that it came with
            record = replace(record, extra={"text": fields["text"]} | record.extra)
        return replace(record, is_conversation=True) if entry.is_conversation else record


@dataclass(frozen=True)
class Located:
    """A source on disk. Piped input also has a ``name`` to show and a ``folder`` that its paths start from."""

    path: Path
    name: str | None = None
    folder: Path | None = None


@contextmanager
def located(source: str | os.PathLike[str]) -> Iterator[Located]:
    """Find a source. A pipe is copied to a temporary file, so that it can be checked before it is used."""
    if not isinstance(source, str | os.PathLike):
        raise SarcasmError(f"A file is named by a string or a Path, not by a {type(source).__name__}.")
    path = Path(source).expanduser()
    if source != "-" and not path.exists():
        name = path.name.lower()
        remedy = f"`sarcasm data fetch {name} --out {path}` downloads it" if name in DATA_SETS else "Check the path"
        raise SarcasmError(f"{path} doesn't exist. {remedy}.")
    if source != "-" and (path.is_file() or path.is_dir()):
        yield Located(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "input"
        with copy.open("wb") as file:
            if source == "-":
                shutil.copyfileobj(sys.stdin.buffer, file)
            else:
                file.write(path.read_bytes())
        yield Located(copy, "standard input" if source == "-" else str(path), Path.cwd())


def _without_paths(fields: Fields, repairs: Counter[str]) -> Fields:
    files = ("image", "audio", "video")
    if any(not values.is_blank(fields.get(name)) for name in files):
        repairs["Records whose picture or clip is only named, and isn't opened"] += 1
    return {f"column {name}" if name in files else name: value for name, value in fields.items()}


def _stored_error(fields: Fields) -> str | None:
    """Return the error, if these fields are the place that a prediction file keeps for a broken record."""
    if "error" in fields and {name for name, value in fields.items() if not values.is_blank(value)} == {"id", "error"}:
        return str(fields["error"])
    return None
