"""The SQLite file beside a table that holds its review. Entries are only ever added to it."""

import json
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias

from sarcasm_suite._utils.files import check_version
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.review_matching import RowIdentity
from sarcasm_suite.records import Fields

FORMAT_VERSION = 1  # kept as SQLite's user_version
SUFFIX = ".review.sqlite"

# "import" is a review that stood in the table itself, as when a person typed it in a spreadsheet.
Action: TypeAlias = Literal["decide", "undo", "import"]

_WAIT_SECONDS = 30  # for another process's transaction
_SCHEMA = """
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    history INTEGER NOT NULL,  -- shared by the entries of one row: the number of its first
    action TEXT NOT NULL,
    record_id TEXT NOT NULL,
    text TEXT NOT NULL,
    cells TEXT NOT NULL,       -- JSON: a digest of each of the row's other cells
    answers TEXT NOT NULL      -- JSON: what the row says from here on, or null if it is unreviewed again
)
"""


@dataclass(frozen=True)
class LogEntry:
    """One step in the review of one row. The table's schema says what the fields hold."""

    number: int
    time: str
    history: int
    action: Action
    row: RowIdentity
    answers: Fields | None


def log_path(table: Path) -> Path:
    """Return where a table's review is kept, whether or not it has one."""
    table = table.resolve()
    return table.with_name(table.name + SUFFIX)


class ReviewLog:
    """An open log, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def entries_from(self, number: int) -> list[LogEntry]:
        rows = self._connection.execute("SELECT * FROM entries WHERE number >= ? ORDER BY number", (number,))
        return [
            LogEntry(own, time, history, action, RowIdentity(record_id, text, json.loads(cells)), json.loads(answers))
            for own, time, history, action, record_id, text, cells, answers in rows
        ]

    def add(self, history: int | None, action: Action, row: RowIdentity, answers: Fields | None) -> int:
        """Add an entry to a row's history or, given None, start one. Return the history's number."""
        (number,) = self._connection.execute("SELECT coalesce(max(number), 0) + 1 FROM entries").fetchone()
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = (number, time, history or number, action, row.id, row.text, json.dumps(row.cells), json.dumps(answers))
        self._connection.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", entry)
        return history or int(number)


@contextmanager
def reading_log(table: Path) -> Iterator[ReviewLog | None]:
    """Yield a table's log, or None if nothing has been decided. This makes no file."""
    path = log_path(table)
    if not path.exists():
        yield None
        return
    with _transaction(path, "BEGIN") as connection:
        yield ReviewLog(connection) if _version(connection, path) else None


@contextmanager
def writing_log(table: Path) -> Iterator[ReviewLog]:
    """Yield a table's log, which no other process can change meanwhile. All that the block adds is saved, or none."""
    path = log_path(table)
    if not path.exists():  # it holds the table's words, so it is no more public than the table
        path.touch(stat.S_IMODE(table.stat().st_mode) & 0o666 | 0o600)
    with _transaction(path, "BEGIN IMMEDIATE") as connection:
        if not _version(connection, path):
            connection.execute(_SCHEMA)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield ReviewLog(connection)


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    """SQLite's default journal is used, since WAL works neither on a network drive nor in a read-only folder."""
    try:
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute(begin)
            yield connection
            connection.execute("COMMIT")  # closing without it rolls back
    except sqlite3.OperationalError as error:
        raise OSError(f"The review in {path} can't be reached: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise SarcasmError(
            f"{path} is damaged ({error}). Restore a copy, or move it away to go on without its decisions."
        ) from None


def _version(connection: sqlite3.Connection, path: Path) -> int:
    """Return the format's version, which is 0 until the first transaction has finished."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    check_version(path, version, FORMAT_VERSION)
    return int(version)
