"""Containers that hold their first items in memory and the rest in a temporary file, so that size costs no memory.

What they unpickle, they wrote themselves, to a file that has no name.
"""

import io
import pickle
import sqlite3
import tempfile
import weakref
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import IO, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

IN_MEMORY = 1024  # items


class Spool(Generic[V]):
    """Items that can be gone through in order, any number of times."""

    def __init__(self, items: Iterable[V]) -> None:
        self._starts: list[int] = []  # of each pickled list in the file
        self._latest: list[V] = []
        for item in items:
            self._latest.append(item)
            if len(self._latest) == IN_MEMORY:
                self._starts.append(self._file.tell())
                pickle.dump(self._latest, self._file)
                self._latest = []

    def __iter__(self) -> Iterator[V]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)
        yield from self._latest

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115, since it lasts as long as this object
        weakref.finalize(self, file.close)
        return file


class SpillingDict(Generic[K, V]):
    """Values by their keys, which are texts, numbers or tuples of those. A value that is read may be a copy.

    Args:
        shared: The types of objects that many values refer to, and that are never copied.
    """

    def __init__(self, shared: tuple[type, ...] = ()) -> None:
        self._shared_types = shared
        self._shared: dict[int, object] = {}  # by their id
        self._in_memory: dict[K, V] = {}
        self._on_disk = 0

    def __contains__(self, key: K) -> bool:
        return key in self._in_memory or self._stored(key) is not None

    def __getitem__(self, key: K) -> V:
        stored = None if key in self._in_memory else self._stored(key)
        return self._in_memory[key] if stored is None else self._unpickled(stored)

    def get(self, key: K, default: V) -> V:
        try:
            return self[key]
        except KeyError:
            return default

    def __setitem__(self, key: K, value: V) -> None:
        self._discard(key)
        stored = self._pickled(value) if len(self._in_memory) >= IN_MEMORY else None
        if stored is None:
            self._in_memory[key] = value
        else:
            self._database.execute("INSERT INTO items VALUES (?, ?)", (ascii(key), stored))
            self._on_disk += 1

    def pop(self, key: K) -> V:
        value = self[key]
        self._discard(key)
        return value

    def _discard(self, key: K) -> None:
        if key in self._in_memory:
            del self._in_memory[key]
        elif self._on_disk:
            self._on_disk -= self._database.execute("DELETE FROM items WHERE key = ?", (ascii(key),)).rowcount

    def _stored(self, key: K) -> bytes | None:
        if not self._on_disk:
            return None
        found = self._database.execute("SELECT value FROM items WHERE key = ?", (ascii(key),)).fetchone()
        return found[0] if found else None

    def _pickled(self, value: V) -> bytes | None:
        """Return None for what can't be pickled, as some cells of a DataFrame can't. That stays in memory."""
        pickler = _Pickler(written := io.BytesIO())
        pickler.shared_types, pickler.shared = self._shared_types, self._shared
        try:
            pickler.dump(value)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None
        return written.getvalue()

    def _unpickled(self, stored: bytes) -> V:
        unpickler = _Unpickler(io.BytesIO(stored))
        unpickler.shared = self._shared
        return unpickler.load()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """A database without a name is a temporary file. Any one thread at a time may read a stream of records."""
        connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, connection.close)
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA cache_size = -512")  # in kB
        connection.execute("CREATE TABLE items (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
        return connection


class SpillingSet(Generic[K]):
    """Keys as in ``SpillingDict``, without values."""

    def __init__(self, keys: Iterable[K] = ()) -> None:
        self._keys: SpillingDict[K, None] = SpillingDict()
        for key in keys:
            self.add(key)

    def __contains__(self, key: K) -> bool:
        return key in self._keys

    def add(self, key: K) -> None:
        self._keys[key] = None


class _Pickler(pickle.Pickler):
    shared_types: tuple[type, ...]
    shared: dict[int, object]

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, self.shared_types):
            return None
        self.shared[id(value)] = value
        return id(value)


class _Unpickler(pickle.Unpickler):
    shared: dict[int, object]

    def persistent_load(self, number: int) -> object:
        return self.shared[number]
