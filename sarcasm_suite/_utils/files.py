"""Files that are whole or absent, checksums, and the cache's place."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from sarcasm_suite.errors import SarcasmError

AnyPath: TypeAlias = str | os.PathLike[str]


def cache_home() -> Path:
    """``$SARCASM_CACHE``, or ``sarcasm_suite`` in the user's cache folder."""
    if chosen := os.environ.get("SARCASM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sarcasm_suite"


def slug(name: str) -> str:
    """A name as that of a folder."""
    return re.sub(r"\W+", "-", name.lower()).strip("-") or "row"


def partial_name(path: Path) -> Path:
    """A hidden, unique name beside ``path``."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the name ``path`` only if the block finishes.

    ``durable=False`` doesn't wait for the disk, which suits files that can be made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_name(path)
    try:
        yield partial
        if durable:
            flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder that takes the name ``path`` only if the block finishes. Nothing is replaced."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise SarcasmError(f"{path} exists and isn't an empty folder. Choose another, or remove it.")
    staging = partial_name(path.absolute())
    staging.mkdir(parents=True)
    try:
        yield staging
        staging.replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Read one of our JSON manifests, refusing a damaged one or one from a newer release."""
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        version = int(content["format_version"])
    except FileNotFoundError:
        raise SarcasmError(f"{path} is missing. Copy the whole folder again.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SarcasmError(f"{path} is cut off or damaged. Copy it again.") from None
    check_version(path, version, newest)
    return content


def check_version(source: object, version: int, newest: int) -> None:
    if version > newest:
        raise SarcasmError(
            f"{source} has format version {version}, and this release reads up to {newest}. Upgrade sarcasm-suite."
        )


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, remembered for as long as the file is unchanged."""
    stat = path.stat()
    return _file_digest(path.absolute(), stat.st_size, stat.st_mtime_ns, stat.st_ino)


@lru_cache(maxsize=4096)
def _file_digest(path: Path, *_state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
