"""Generated explanations on disk, by their explainer and their input."""

import json
from pathlib import Path

from sarcasm_suite._utils.files import atomic, cache_home, digest, file_digest
from sarcasm_suite.records import Post, Record

FORMAT_VERSION = 1


class ExplanationCache:
    """One explainer's answers, a file each. For an explainer without an ``identity``, nothing is kept."""

    def __init__(self, identity: str | None) -> None:
        self.folder = cache_home() / f"explanations-v{FORMAT_VERSION}" / identity if identity else None

    @staticmethod
    def key(record: Record) -> str:
        """Return a digest of all that an explainer can read of a record."""
        if isinstance(record, Post):
            picture = record.picture.tobytes().hex() if record.picture else record.image and file_digest(record.image)
            return digest([record.text, picture])
        media = [path and file_digest(path) for path in (record.audio, record.video)]
        return digest([record.turns, media, record.start, record.end, record.end and record.group])

    def get(self, key: str) -> str | None:
        """Return the cached text, or None if it is missing or damaged."""
        path = self._path(key)
        if path is None:
            return None
        try:
            text = json.loads(path.read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return text if isinstance(text, str) else None

    def put(self, key: str, text: str) -> None:
        if path := self._path(key):
            with atomic(path, durable=False) as partial:
                partial.write_text(json.dumps(text), encoding="utf-8")

    def _path(self, key: str) -> Path | None:
        return self.folder and self.folder / key[:2] / key
