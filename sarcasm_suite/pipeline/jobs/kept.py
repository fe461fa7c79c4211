"""The SQLite file beside an output that holds a job's answers, until that output is whole."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sarcasm_suite._utils.files import check_version
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.pipeline.jobs.answers import Answer

FORMAT_VERSION = 1  # kept as SQLite's user_version
SUFFIX = ".resume.sqlite"

_SCHEMA = (
    """CREATE TABLE batches (
        number INTEGER PRIMARY KEY,
        remarks TEXT NOT NULL  -- JSON: the counts that the user hears of at the end
    )""",
    """CREATE TABLE answers (
        key TEXT PRIMARY KEY,  -- a digest of the record, its media, the models and their settings
        batch INTEGER NOT NULL,
        answer TEXT NOT NULL   -- JSON
    )""",
)


def kept_path(out: Path) -> Path:
    """Return where the answers for an output wait."""
    return out.with_name(out.name + SUFFIX)


class KeptAnswers:
    """An open file of answers, which no other job can use meanwhile."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self._last_earlier_batch = self._last_batch()
        self._batches_recalled: set[int] = set()

    def is_empty(self) -> bool:
        return not self._last_batch()

    def recall(self, key: str, remarks: Counter[str]) -> Answer | None:
        """Return what an earlier start answered, if anything. ``remarks`` gains those of its batch, once."""
        if not self._last_earlier_batch:
            return None
        query = "SELECT batch, remarks, answer FROM answers JOIN batches ON number = batch WHERE key = ? AND batch <= ?"
        with _faults_named(self._path):
            found = self._connection.execute(query, (key, self._last_earlier_batch)).fetchone()
        if found is None:
            return None
        batch, own_remarks, answer = found
        if batch not in self._batches_recalled:
            self._batches_recalled.add(batch)
            remarks.update(json.loads(own_remarks))
        return Answer(*json.loads(answer))

    def keep(self, answers: Mapping[str, Answer], remarks: Counter[str]) -> None:
        """Put a batch's answers on the disk, all or none."""
        written = {}
        for key, answer in answers.items():
            with suppress(TypeError):  # a user's model may add what JSON can't hold, and then answers again
                written[key] = json.dumps(answer)
        if not written:
            return
        with _faults_named(self._path), self._connection:
            batch = self._connection.execute("INSERT INTO batches (remarks) VALUES (?)", (json.dumps(+remarks),))
            rows = [(key, batch.lastrowid, answer) for key, answer in written.items()]
            self._connection.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", rows)

    def _last_batch(self) -> int:
        with _faults_named(self._path):
            (number,) = self._connection.execute("SELECT coalesce(max(number), 0) FROM batches").fetchone()
        return int(number)


@contextmanager
def keeping_answers(out: Path) -> Iterator[KeptAnswers]:
    """Yield the answers that are kept for an output. Their file stays only if the block fails and it holds some.

    Raises:
        SarcasmError: Another job has this output, or the file is damaged or from a newer release.
    """
    path = kept_path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():  # it holds what the user's words mean, so it is private
        path.touch(0o600)
    is_needed = True
    try:
        with _faults_named(path):
            connection = sqlite3.connect(path, timeout=0)
        with closing(connection):
            _take(connection, path, out)
            kept = KeptAnswers(connection, path)
            try:
                yield kept
            except BaseException:
                is_needed = not kept.is_empty()
                raise
            is_needed = False
    finally:
        if not is_needed:
            path.unlink(missing_ok=True)


def _take(connection: sqlite3.Connection, path: Path, out: Path) -> None:
    """Lock the file until the connection closes or the process dies, and give a new one its tables."""
    with _faults_named(path), connection:
        try:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise SarcasmError(f"Another job is writing {out}. Wait for it to end, or choose another name.") from None
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        check_version(path, version, FORMAT_VERSION)
        if not version:
            for table in _SCHEMA:
                connection.execute(table)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


@contextmanager
def _faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"The job's answers can't be kept in {path}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise SarcasmError(f"{path} is damaged ({error}). Remove it, and the job starts afresh.") from None
