"""Arrays on disk, keyed by their input's content and the extractor's settings."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sarcasm_suite._utils.files import AnyPath, atomic, cache_home, digest, read_versioned, write_json

FORMAT_VERSION = 1


class Shelf:
    """One extractor's arrays, a file each. Files appear whole, so any number of processes can share a shelf.

    An array with no rows records that the input has no such modality.
    """

    def __init__(self, root: AnyPath | None, modality: str, settings: Mapping[str, object]) -> None:
        self.root = Path(root) if root else cache_home() / "features"
        self.folder = self.root / f"{modality}-{digest(settings)[:16]}"
        self.settings = settings
        self._manifest = self.folder / "shelf.json"
        if self.exists():
            read_versioned(self._manifest, FORMAT_VERSION)

    def exists(self) -> bool:
        return self._manifest.is_file()

    def get(self, key: object) -> np.ndarray | None:
        """Return the array, or None if it is missing or damaged."""
        try:
            return np.load(self._path(key), allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None

    def put(self, key: object, array: np.ndarray) -> None:
        with self._writing(self._path(key)) as file:
            np.save(file, array.astype(np.float32), allow_pickle=False)

    def get_value(self, key: object) -> Any:
        """Return a stored JSON value, or None if it is missing or damaged."""
        try:
            return json.loads(self._path(key, "json").read_bytes())
        except (OSError, ValueError):
            return None

    def put_value(self, key: object, value: object) -> None:
        with self._writing(self._path(key, "json")) as file:
            file.write(json.dumps(value).encode())

    @contextmanager
    def _writing(self, path: Path) -> Iterator[BinaryIO]:
        if not self.exists():
            write_json(self._manifest, {"format_version": FORMAT_VERSION, "settings": self.settings})
        with atomic(path, durable=False) as partial, partial.open("wb") as file:
            yield file

    def _path(self, key: object, suffix: str = "npy") -> Path:
        name = digest(key)
        return self.folder / name[:2] / f"{name[2:40]}.{suffix}"
