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

from sarcasm_suite.datasets import DATA_SETS
from sarcasm_suite.errors import SarcasmError, some, unknown
from sarcasm_suite.io.habits import Habits, LabelUse
from sarcasm_suite.io.media_checks import check_files
from sarcasm_suite.io.readers.detect import data_files, read_entries, split_named
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.io.readers.public_sets import data_set_of
from sarcasm_suite.records import Kind, Record, Records, names, schema, values
from sarcasm_suite.records.problems import Broken, Findings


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
    """Read dialogues or posts from a file or a data set folder.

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
    """
    reader = Reader(kind, columns or {}, skip_invalid, allow_missing_pictures, encoding=encoding)
    return reader.read(source, split)


@dataclass(frozen=True)
class Reader:
    """Reading with a set of options.

    ``open_files=False`` leaves pictures and clips unchecked, and ``follow_paths=False`` leaves their names mere text.
    ``label_words`` leaves ``not_sarcasm`` a word. ``keep_names`` gives records their ``column_names``.
    """

    kind: Kind | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    skip_invalid: bool = False
    allow_missing_pictures: bool = False
    open_files: bool = True
    tasks: tuple[str, ...] = ()
    encoding: str | None = None
    label_words: bool = False
    keep_names: bool = False
    follow_paths: bool = True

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
        self.settle(findings, len(records), source)
        return records

    def settle(self, findings: Findings, sound: int, source: object) -> None:
        """Report what a whole pass over ``source`` found."""
        findings.settle(self.skip_invalid)
        if not sound:
            raise SarcasmError(f"{'Standard input' if source == '-' else source} has no records that can be used.")

    def scan(self, path: "Located", split: str | None, findings: Findings) -> Iterator[Record | Broken]:
        """Stream the records in order, with each broken one in its place and in ``findings``."""
        names.check_mapping(self.columns)
        wanted = split and values.split(split)
        present: set[str | None] = set()
        files = data_files(path.path) if path.path.is_dir() else [path.path]
        sources = [self._source(file, path.name or str(file)) for file in files]
        labels = LabelUse([partial(read_entries, source.quiet()) for source in sources], self.label_words)
        for number, source in enumerate(sources):
            if wanted and len(files) > 1 and source.split != wanted:
                present.add(source.split)
                continue
            folder, settled = path.folder or source.path.parent, partial(labels.settled, number)
            for item in self._records(source, read_entries, folder, settled, named_by_split=len(files) > 1):
                present.add(item.split)
                if not wanted or item.split == wanted or (isinstance(item, Broken) and item.split is None):
                    findings.note(item, source.repairs, is_public=source.layout is not None)
                    yield item
                source.repairs.clear()
            findings.repairs.update(source.repairs if not wanted else {})
        if wanted and present and wanted not in present:
            others = some(sorted(filter(None, present))) or "no splits; `sarcasm data split` makes them"
            raise SarcasmError(f"{path.name or path.path} has no {wanted} split. It has {others}.")

    def scan_items(
        self, name: str, items: Callable[[], Iterable[Item]], findings: Findings, is_table: bool = False
    ) -> Iterator[Record | Broken]:
        """As ``scan``, for values that are in memory. Their paths start from the working folder."""
        names.check_mapping(self.columns)
        source = self._own_source(Path.cwd() / "input", name)

        def entries(source: Source) -> Iterator[Entry]:
            for entry in read_items(source, items, is_table):
                is_missing = is_table and entry.fields.get("text", "") is None and "turns" not in entry.fields
                yield entry._replace(fault="it has no text, but None or NaN") if is_missing else entry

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
        options: dict[str, Any] = {"tasks": self.tasks, "encoding": self.encoding, "follow_paths": self.follow_paths}
        return Source(file, name, self.kind, split_named(file), self.columns, **options)

    def _records(
        self,
        source: Source,
        entries: Callable[[Source], Iterator[Entry]],
        folder: Path,
        settled: Callable[[Any, Counter[str]], Any],
        named_by_split: bool,
    ) -> Iterator[Record | Broken]:
        seen: set[tuple[str | None, str]] = set()
        habits = Habits(partial(entries, source.quiet()))
        kind, folder = source.kind or habits.kind, folder.absolute()
        for position, entry in enumerate(entries(source), 1):
            fallback = f"{source.split}-{position}" if named_by_split and source.split else str(position)
            try:
                if entry.fault:
                    raise ValueError(entry.fault)
                if _is_bare_error(entry.fields):
                    yield Broken("", str(entry.fields["error"]), values.key(entry.fields.get("id")), source.split)
                    continue
                fields = entry.fields if self.follow_paths else _without_paths(entry.fields, source.repairs)
                record = schema.build(fields, kind, folder, source.repairs, habits.names_speakers)
                record = settled(record, source.repairs)
                split = record.split or source.split
                if named_by_split and split != source.split:
                    raise ValueError(f"its split is {split}, but its file's name says {source.split}")
                theirs = source.column_names if self.keep_names else None
                record = replace(record, id=record.id or habits.free_id(fallback), split=split, column_names=theirs)
                if (split, record.id) in seen:
                    raise ValueError("an earlier record has the same id")
                seen.add((split, record.id))
                yield check_files(record, source.repairs, self.allow_missing_pictures) if self.open_files else record
            except (ValueError, SarcasmError) as error:
                name, given = entry.fields.get("id"), entry.fields.get("split")
                split = values.split(given) if isinstance(given, str) and not named_by_split else None
                name = fallback if values.is_blank(name) else str(name)[:80]
                yield Broken(entry.where, str(error), name, split or source.split)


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


def _without_paths(fields: dict[str, Any], repairs: Counter[str]) -> dict[str, Any]:
    files = ("image", "audio", "video")
    if any(not values.is_blank(fields.get(name)) for name in files):
        repairs["Records whose picture or clip is only named, and isn't opened"] += 1
    return {f"column {name}" if name in files else name: value for name, value in fields.items()}


def _is_bare_error(fields: dict[str, Any]) -> bool:
    """Whether this is the place that a prediction file keeps for a broken record."""
    return "error" in fields and {name for name, value in fields.items() if not values.is_blank(value)} == {
        "id",
        "error",
    }
