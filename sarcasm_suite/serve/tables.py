"""Tables of results. Each is one file, which is replaced whole at every decision."""

import shutil
import threading
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from sarcasm_suite._utils.files import atomic, slug
from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, check_format, located, write
from sarcasm_suite.io.writing import TABLE_SUFFIXES
from sarcasm_suite.records import Broken, Findings, Record
from sarcasm_suite.serve.batching import Batcher

_CHUNK = 32  # of a table's records go to the models at a time, so that other requests get their turn
_STORED_SUFFIXES = (".jsonl", *TABLE_SUFFIXES)


class Changed(SarcasmError):
    """A table's file is no longer what the server read."""


class Table:
    """``backup`` keeps the file as it first was, since rewriting it loses a sheet's formatting."""

    def __init__(self, path: Path, backup: bool = False) -> None:
        self.path, self.backup = path, backup
        self.done = self.total = 0  # records, while they are being analysed
        self.error: str | None = None
        self._records: list[Record] = []
        self._state: tuple[int, int] | None = None
        self._lock = threading.RLock()

    def status(self) -> dict[str, object]:
        ready = self.path.is_file()
        return {"name": self.path.name, "ready": ready, "done": self.done, "total": self.total, "error": self.error}

    def records(self) -> list[Record]:
        """Those of the file, as it is now."""
        with self._lock:
            if not self.path.is_file():
                raise Changed(self.error or f"{self.path.name} isn't ready, or has been removed.")
            if self._state != (state := self._file_state()):
                self._records, self._state = _read(self.path), state
            return self._records

    def change(self, row: int, name: str, change: Callable[[Record], Record]) -> Record:
        """The changed record, once it is on the disk. ``name`` is the id that the caller saw in that row."""
        with self._lock:
            records = list(self.records())
            if row >= len(records) or records[row].id != name:
                raise Changed(f"Row {row} of {self.path.name} isn't the record {name}. Load the table again.")
            if records[row].error is not None:
                raise SarcasmError(f"The record {name} has no answer, so it can't be reviewed.")
            records[row] = change(records[row])
            kept = self.path.with_name(f"{self.path.stem}.before-review{self.path.suffix}")
            if self.backup and not kept.exists():
                with atomic(kept) as partial:
                    shutil.copy(self.path, partial)
            write(records, self.path)
            self._records, self._state = records, self._file_state()
            return records[row]

    def fill(self, records: Sequence[Record | Broken], batcher: Batcher) -> None:
        try:
            results: list[Record] = []
            for start in range(0, len(records), _CHUNK):
                results += batcher.submit(records[start : start + _CHUNK], patient=True).result()
                self.done = len(results)
            write(results, self.path)
        except Exception as error:  # there is no caller to raise it to
            self.error = f"{self.path.name} couldn't be analysed: {error}"
            log.warning(self.error)

    def _file_state(self) -> tuple[int, int]:
        stat = self.path.stat()
        return stat.st_mtime_ns, stat.st_size


class Tables:
    """The file under review and the uploads, by name. A request's name is only ever looked up here."""

    def __init__(self, folder: Path, review: Path | None) -> None:
        self.folder, self._lock = folder, threading.Lock()
        stored = (path for path in sorted(folder.glob("[!.~]*")) if path.suffix in _STORED_SUFFIXES)
        self.by_name = {path.name: Table(path) for path in stored if not path.stem.endswith(".before-review")}
        if review:
            check_format(review)
            with located(review):
                if review.is_dir():
                    raise SarcasmError(f"{review} is a folder. --review takes one file of results.")
            self.by_name.pop(review.name, None)
            self.by_name = {review.name: Table(review.resolve(), backup=True)} | self.by_name
            self.by_name[review.name].records()

    def add(self, name: str, records: Sequence[Record | Broken], batcher: Batcher) -> Table:
        """Start to analyse an upload, under a name that is free. It keeps its format, which holds its values best."""
        stem, suffix = slug(Path(name).stem)[:60], Path(name).suffix.lower()
        suffix = suffix if suffix in _STORED_SUFFIXES else ".jsonl"
        with self._lock:
            paths = (self.folder / f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
            path = next(each for each in paths if each.name not in self.by_name and not each.exists())
            self.by_name = self.by_name | {path.name: (table := Table(path))}
        table.total = len(records)
        threading.Thread(target=table.fill, args=(records, batcher), daemon=True).start()
        return table


def _read(path: Path) -> list[Record]:
    """Refuse a file with a broken record, which would lose its content when the file is rewritten."""
    findings = Findings()
    with located(path) as found:
        records = list(Reader(open_files=False).scan(found, None, findings))
    if findings.broken or not records:
        causes = "".join(f"\n  {each}" for each in findings.broken[:10])
        raise SarcasmError(f"{path} has no records, or broken ones, so it can't be reviewed.{causes}")
    return [each.as_result() if isinstance(each, Broken) else each for each in records]
