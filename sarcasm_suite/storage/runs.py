"""The run folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from sarcasm_suite._utils.files import read_versioned, write_json
from sarcasm_suite.errors import SarcasmError

FORMAT_VERSION = 1

_OURS = ("config.yaml", "last.ckpt", "logs", "model", "train", "val", "test", "run.json")


@dataclass(frozen=True)
class Run:
    """What ``sarcasm fit`` writes. ``run.json`` has the seed, versions, data checksums and validation scores."""

    folder: Path

    @classmethod
    def around(cls, path: str | os.PathLike[str]) -> "Run | None":
        """The run that ``path`` is, or whose model or checkpoint it is."""
        path = Path(path)
        inside = path.name == "model" or path.is_file()
        return next((run for run in (cls(path), *[cls(path.parent)] * inside) if run.exists()), None)

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "last.ckpt"

    @property
    def config_file(self) -> Path:
        return self.folder / "config.yaml"

    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    def record(self) -> dict[str, Any]:
        return read_versioned(self.folder / "run.json", FORMAT_VERSION)

    def write_record(self, record: dict[str, Any]) -> None:
        write_json(self.folder / "run.json", {"format_version": FORMAT_VERSION, **record})

    def finished(self) -> bool:
        return self.exists() and self.record().get("finished") is not None

    def config(self) -> dict[str, Any]:
        """The resolved config, as plain values."""
        return read_yaml(self.config_file)

    def holds_other_files(self) -> bool:
        if self.folder.is_file():
            return True
        return not self.exists() and any(not path.name.startswith(".") for path in self.folder.glob("*"))

    def clear(self, everything: bool) -> None:
        """Remove what a dead process left half-written and, if asked, all that an earlier run wrote."""
        if everything and self.exists():
            self.write_record({"finished": None})
        for path in [*self.folder.glob(".*.partial"), *(self.folder / name for name in _OURS[:-1] if everything)]:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        new = not self.folder.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise SarcasmError(
                f"Another process is training in {self.folder}. Wait, or choose another --out."
            ) from None
        try:
            yield
        finally:
            lock.release()
            if new and all(path.name == ".lock" for path in self.folder.iterdir()):
                shutil.rmtree(self.folder)


def newest_runs(folder: Path, sample: bool) -> dict[str, Run]:
    """The newest finished run on the sample, or on real data, for each task: ``moses``, ``msti``, or a label."""
    runs = [Run(path.parent) for path in folder.glob("*/run.json")]
    finished = sorted((run for run in runs if run.finished()), key=lambda run: run.record()["finished"])
    return {run.record()["task"]: run for run in finished if run.record()["sample"] == sample}


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        raise SarcasmError(f"{path} doesn't exist.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise SarcasmError(f"{path} isn't plain YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise SarcasmError(f"{path} must be a YAML mapping, such as `model: {{lr: 0.001}}`.")
    return content or {}
