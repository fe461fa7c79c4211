"""The hidden ``.partial`` files and folders in which output grows, and clearing away those that a kill left behind.

A writer holds a lock beside its partial. The system frees the lock when the process ends, however that happens, so a
lock that can be taken marks a partial that nobody will finish.
"""

import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

_OURS = re.compile(r"\..*\.[0-9a-f]{8}\.partial(\.lock)?")
_ABANDONED_AFTER_SECONDS = 24 * 60 * 60  # for a partial that has no lock


def partial_name(path: Path) -> Path:
    """Return a hidden, unique name beside ``path``."""
    return path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def partial_beside(path: Path) -> Iterator[Path]:
    """Yield a free name beside ``path``. What has that name afterwards is removed, after a kill by the next writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path.parent)
    partial = partial_name(path)
    lock = _lock_of(partial)
    try:
        with FileLock(lock, thread_local=False):
            yield partial
    finally:
        _remove(partial)
        _remove(lock)


@contextmanager
def brief_partial_beside(path: Path) -> Iterator[Path]:
    """Do as ``partial_beside`` does for a cache's many small files, with no lock and one search of each folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_once(path.parent)
    partial = partial_name(path)
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Remove the partials in a folder that no process is writing."""
    for path in folder.glob(".*.partial*"):
        if not _OURS.fullmatch(path.name):
            continue
        with suppress(OSError):  # it is locked, another user's, or gone by now
            if path.suffix == ".lock":
                with FileLock(path, timeout=0):
                    _remove(path.with_suffix(""))
                _remove(path)
            elif not _lock_of(path).exists() and time.time() - path.lstat().st_mtime > _ABANDONED_AFTER_SECONDS:
                _remove(path)


@lru_cache(maxsize=4096)
def _remove_abandoned_once(folder: Path) -> None:
    remove_abandoned(folder)


def _lock_of(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}.lock")


def _remove(path: Path) -> None:
    with suppress(OSError):  # tidying up must not fail a write, or hide why it failed
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
