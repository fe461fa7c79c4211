"""Tables of results. Each is a file that is only read, and a review beside it that several servers can share."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from sarcasm_suite._utils.files import digest, slug
from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, check_format, located, write
from sarcasm_suite.io.review_log import LogEntry, log_path
from sarcasm_suite.io.reviews import Review
from sarcasm_suite.io.writing import TABLE_SUFFIXES
from sarcasm_suite.records import Broken, Findings, Record
from sarcasm_suite.records.decisions import Correction, answers_of
from sarcasm_suite.report.about import About
from sarcasm_suite.serve import uploads
from sarcasm_suite.serve.batching import Batcher

if TYPE_CHECKING:
    from sarcasm_suite.pipeline.themes import Encode

_CHUNK = 32  # of a table's records go to the models at a time, so that other requests get their turn
_STORED_SUFFIXES = (".jsonl", *TABLE_SUFFIXES)


class Changed(SarcasmError):
    """A table or a row is no longer what the caller saw."""


class ReviewedRow(NamedTuple):
    """A row with its latest decision applied, and every step of its review."""

    record: Record
    history: Sequence[LogEntry]

    @property
    def version(self) -> str:
        """A name for what the row says now, which changes with its words, its answers and its review."""
        record = self.record
        return digest([record.id, record.spoken(), answers_of(record), record.reviewed, len(self.history)])[:16]


class Seen(NamedTuple):
    """The row that a caller means: its position, and the id and version that the caller saw there."""

    position: int
    id: str
    version: str | None = None


class Table:
    """One file of results. Each call sees the file and its review as they are now, whoever has changed them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.done = self.total = 0  # records, while they are being analysed
        self.error: str | None = None
        self._review: Review | None = None
        self._file_state: tuple[int, int, int] | None = None
        self._about = About(path.name)
        self._is_deleted = False
        self._lock = threading.Lock()

    @property
    def upload_path(self) -> Path:
        """Where the upload waits while it is analysed."""
        return self.path.with_name(self.path.name + uploads.SUFFIX)

    def status(self) -> dict[str, object]:
        ready = self.path.is_file()
        return {"name": self.path.name, "ready": ready, "done": self.done, "total": self.total, "error": self.error}

    def rows(self) -> list[ReviewedRow]:
        with self._lock:
            review = self._current_review()
            return [_row(review, position) for position in range(len(review))]

    def row(self, position: int) -> ReviewedRow:
        with self._lock:
            review = self._current_review()
            if position >= len(review):
                raise Changed(f"{self.path.name} has no row {position}. Load the table again.")
            return _row(review, position)

    def about(self) -> About:
        """Return what the file tells of how its results were made."""
        with self._lock:
            self._current_review()
            return self._about

    def find_themes(self) -> list[str]:
        """Group the rows that are sarcastic now, and return the names. They last until the file changes."""
        with self._lock:
            review = self._current_review()
            records = [review.record(position) for position in range(len(review))]
        themes = [record.theme for record in _with_themes(records)]
        with self._lock:
            if self._current_review() is not review:
                raise Changed(f"{self.path.name} has changed meanwhile. Load the table again.")
            themed = [replace(record, theme=theme) for record, theme in zip(_read(self.path), themes, strict=True)]
            self._review = Review(self.path, themed)
        return sorted(set(filter(None, themes)))

    def delete(self) -> None:
        """Remove the results, their review and the upload, and stop its analysis."""
        with self._lock:
            for path in (self.upload_path, self.path, log_path(self.path)):
                path.unlink(missing_ok=True)
            self._is_deleted = True

    def count_decisions_without_row(self) -> int:
        with self._lock:
            return self._current_review().count_without_row()

    def decide(self, seen: Seen, correction: Correction | None) -> ReviewedRow:
        """Save a decision or, given None, take the row's latest one back. Return the row once that is on the disk.

        Raises:
            Changed: The row isn't as the caller saw it.
            SarcasmError: The decision doesn't fit the row.
        """
        with self._lock:
            review = self._current_review()
            with review.transaction() as review_log:
                self._check(review, seen)
                if correction is None:
                    review.undo(review_log, seen.position)
                else:
                    review.decide(review_log, seen.position, correction)
            return _row(review, seen.position)

    def start_analysis(self, batcher: Batcher, records: Sequence[Record | Broken] | None = None) -> None:
        """Analyse the waiting upload in the background. ``records`` are its records, if it has been read already."""
        self.total = len(records or ())
        threading.Thread(target=self._analyse, args=(batcher, records), daemon=True).start()

    def _analyse(self, batcher: Batcher, records: Sequence[Record | Broken] | None) -> None:
        try:
            upload = uploads.Upload.load(self.upload_path)
            if records is None:
                records, _ = upload.read()
                self.total = len(records)
            results: list[Record] = []
            for start in range(0, len(records), _CHUNK):
                if self._is_deleted:
                    return
                results += batcher.submit(records[start : start + _CHUNK], patient=True).result()
                self.done = len(results)
            if upload.themes:
                results = _with_themes(results)
            with self._lock:
                if self._is_deleted:  # and its name may be another upload's by now
                    return
                if not self.path.exists():  # another server on this folder may have finished it
                    write(results, self.path)
                self.upload_path.unlink(missing_ok=True)
        except Exception as error:  # there is no caller to raise it to
            self.error = f"{self.path.name} couldn't be analysed: {error}"
            log.warning(f"{self.error}\nThe next start tries again, unless you remove {self.upload_path}.")

    def _check(self, review: Review, seen: Seen) -> None:
        row = _row(review, seen.position) if seen.position < len(review) else None
        if row is None or row.record.id != seen.id:
            raise Changed(f"Row {seen.position} of {self.path.name} isn't the record {seen.id}. Load the table again.")
        if seen.version not in (None, row.version):
            raise Changed(
                f"Nothing was saved, since the record {seen.id} has been changed elsewhere. Look at it again."
            )
        if row.record.error is not None:
            raise SarcasmError(f"The record {seen.id} has no answer, so it can't be reviewed.")

    def _current_review(self) -> Review:
        if not self.path.is_file():
            raise Changed(self.error or f"{self.path.name} isn't ready, or has been removed.")
        stat = self.path.stat()
        file_state = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
        if self._review is None or self._file_state != file_state:
            records = _read(self.path)
            self._review, self._file_state = Review(self.path, records), file_state
            self._about = About.of_stored(f"Sarcasm in {self.path.stem}", records)
        else:
            self._review.catch_up()
        return self._review


class Tables:
    """The file under review and the uploads, by name. A request's name is only ever looked up here."""

    def __init__(self, folder: Path, review: Path | None) -> None:
        self.folder = folder
        files = sorted(folder.glob("[!.~]*"))
        stored = (path.with_suffix("") if path.suffix == uploads.SUFFIX else path for path in files)
        self._uploaded = {
            path.name: Table(path)
            for path in stored
            if path.suffix in _STORED_SUFFIXES and not path.stem.endswith(".before-review")  # 0.1.0's backups
        }
        self.by_name = dict(self._uploaded)
        self.under_review: Table | None = None
        if review:
            check_format(review)
            with located(review):
                if review.is_dir():
                    raise SarcasmError(f"{review} is a folder. --review takes one file of results.")
            self.under_review = table = Table(review.resolve())
            table.row(0)  # so that a file that can't be reviewed stops the server from starting
            self.by_name.pop(table.path.name, None)
            self.by_name = {table.path.name: table} | self.by_name

    def resume(self, batcher: Batcher) -> None:
        """Start again on the uploads that an earlier server accepted and didn't finish."""
        for table in self._uploaded.values():
            if table.path.exists():
                table.upload_path.unlink(missing_ok=True)
            else:
                table.start_analysis(batcher)

    def add(self, upload: uploads.Upload, records: Sequence[Record | Broken], batcher: Batcher) -> Table:
        """Save an upload under a free name, and start to analyse it. Its results keep its format."""
        stem, suffix = slug(Path(upload.name).stem)[:60], Path(upload.name).suffix.lower()
        suffix = suffix if suffix in _STORED_SUFFIXES else ".jsonl"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".names.lock"):
            names = (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}" for number in count(1))
            table = next(filter(self._is_free, (Table(self.folder / name) for name in names)))
            upload.save(table.upload_path)
            self.by_name = self.by_name | {table.path.name: table}
        table.start_analysis(batcher, records)
        return table

    def status(self, table: Table) -> dict[str, object]:
        return table.status() | {"is_upload": table is not self.under_review}

    def delete(self, table: Table) -> None:
        """Delete an upload. The file under review is the user's own, and is refused."""
        if table is self.under_review:
            raise SarcasmError(f"{table.path.name} is the file under review, and only uploads can be deleted here.")
        with FileLock(self.folder / ".names.lock"):
            table.delete()
            self.by_name = {name: other for name, other in self.by_name.items() if other is not table}

    def _is_free(self, table: Table) -> bool:
        return not (table.path.name in self.by_name or table.upload_path.exists() or table.path.exists())


def _with_themes(records: Sequence[Record]) -> list[Record]:
    from sarcasm_suite.pipeline.themes import with_themes  # which imports torch, that reviewing does without

    return with_themes(records, _sentence_encoder())


@cache
def _sentence_encoder() -> "Encode":
    from sarcasm_suite.pipeline.themes import SentenceEncoder

    return SentenceEncoder("cpu")  # it is small, and the models may need all of a GPU


def _row(review: Review, position: int) -> ReviewedRow:
    return ReviewedRow(review.record(position), tuple(review.history(position)))


def _read(path: Path) -> list[Record]:
    """Return the file's own records. One with a broken record is refused, since its download would lack that record."""
    findings = Findings()
    with located(path) as found:
        records = list(Reader(open_files=False, apply_reviews=False).scan(found, None, findings))
    if findings.broken or not records:
        causes = "".join(f"\n  {each}" for each in findings.broken[:10])
        raise SarcasmError(f"{path} has no records, or broken ones, so it can't be reviewed.{causes}")
    return [each.as_result() if isinstance(each, Broken) else each for each in records]
