"""Files that are whole or absent, checksums, and the cache's place."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from sarcasm_suite._utils.partials import brief_partial_beside, partial_beside, remove_abandoned
from sarcasm_suite.errors import SarcasmError, some

AnyPath: TypeAlias = str | os.PathLike[str]

MODEL_FILES = (
    *("model.json", "model.safetensors", "tokenizer.json"),
    *("audio_encoder.safetensors", "video_encoder.safetensors", "proposer.safetensors"),
)
_STORED_BESIDE = {
    "model.json": "model.safetensors",
    "tokenizer.json": "model.safetensors",
    "config.json": "model.safetensors",
    "run.json": "config.yaml",
    "shelf.json": "shelf.json",
}


def cache_home() -> Path:
    """``$SARCASM_CACHE``, or ``sarcasm_suite`` in the user's cache folder."""
    if chosen := os.environ.get("SARCASM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sarcasm_suite"


def slug(name: str) -> str:
    """A name as that of a folder."""
    return re.sub(r"\W+", "-", name.lower()).strip("-") or "row"


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def replace_file(new: Path, path: Path) -> None:
    if path.exists():
        shutil.copymode(path, new)
    new.replace(path)


def check_not_stored(path: Path) -> None:
    """Refuse an output that would replace part of a model, a run or a cache."""
    for each in (path, path.resolve()):
        beside = _STORED_BESIDE.get(each.name.lower())
        if beside and each.exists() and each.with_name(beside).exists():
            raise SarcasmError(
                f"{path} is part of a stored model, run or cache, which would be lost. Choose another name."
            )


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the name ``path`` only if the block finishes.

    A file that is replaced keeps its mode. ``durable=False`` doesn't wait for the disk, which suits small files that
    can be made again.
    """
    with partial_beside(path) if durable else brief_partial_beside(path) as partial:
        if path.exists():
            partial.touch(0o600)  # until it has the mode of the file that it replaces
        yield partial
        if durable:
            flush(partial)
        replace_file(partial, path)


@contextmanager
def new_folder(path: Path, among_others: bool = False) -> Iterator[Path]:
    """Yield a temporary folder whose content appears in ``path`` only if the block finishes. Nothing is replaced.

    A ``path`` that exists must be empty, unless the new files may stand ``among_others``.
    """
    if path.is_dir():
        remove_abandoned(path)
    if path.is_file() or (path.exists() and not among_others and any(path.iterdir())):
        raise SarcasmError(f"{path} exists and isn't an empty folder. Choose another, or remove it.")
    there = path.exists()  # it may be the working folder, which can't be replaced
    with partial_beside(path / "new" if there else path.resolve()) as staging:
        staging.mkdir()
        yield staging
        if taken := [each.name for each in staging.iterdir() if there and (path / each.name).exists()]:
            raise SarcasmError(f"{path} already has {some(taken)}. Choose another folder.")
        for each in sorted(staging.iterdir()) if there else [staging]:
            each.replace(path / each.name if there else path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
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


def digest(value: object) -> str:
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
