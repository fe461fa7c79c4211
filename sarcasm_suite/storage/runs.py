"""The run folder."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from sarcasm_suite._utils.files import MODEL_FILES, read_versioned, replace_file, write_json
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.storage.roles import TASKS_OF_ROLES, stored_role

FORMAT_VERSION = 1

_WRITTEN = (
    *("config.yaml", "last.ckpt", "logs/version_*/metrics.csv", "logs/**/hparams.yaml", "logs/**/*.tfevents.*"),
    *(f"model/{name}" for name in MODEL_FILES),
)
_TESTED = ("metrics.json", "predictions.jsonl")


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

    @property
    def replacement(self) -> "Run":
        """Where --overwrite trains, so that this run stays whole until the new one is."""
        return Run(self.folder / ".replacement")

    def exists(self) -> bool:
        """Whether there is a run.json, and it is ours."""
        return _has_keys(self.folder / "run.json", "format_version", "finished")

    def record(self) -> JsonObject:
        return read_versioned(self.folder / "run.json", FORMAT_VERSION)

    def write_record(self, record: JsonObject) -> None:
        write_json(self.folder / "run.json", {"format_version": FORMAT_VERSION, **record})

    def task(self) -> str:
        """Return the job that the run's model does, by the name under which a starter does it."""
        record = self.record()
        return TASKS_OF_ROLES.get(stored_role(record)) or record["task"]

    def finished(self) -> bool:
        return self.exists() and self.record().get("finished") is not None

    def config(self) -> JsonObject:
        """The resolved config, as plain values."""
        return read_yaml(self.config_file)

    def holds_other_files(self) -> bool:
        if self.folder.is_file():
            return True
        return not self.exists() and any(not path.name.startswith(".") for path in self.folder.glob("*"))

    def written(self) -> list[Path]:
        """The files that ``fit`` and ``test`` wrote, but for run.json. Any others are the user's."""
        tested = [path.parent for path in self.folder.glob("*/metrics.json") if _has_keys(path, "count", "baselines")]
        found = [path for pattern in _WRITTEN for path in self.folder.glob(pattern)]
        return [path for path in (*found, *(each / name for each in tested for name in _TESTED)) if path.is_file()]

    def clear(self, everything: bool) -> None:
        """Remove what a dead process left half-written and, if asked, all that an earlier run wrote."""
        if everything and self.exists():
            self.write_record({"finished": None})
            self._remove(self.written())
        for path in self.folder.glob(".*.partial"):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def take_replacement(self) -> None:
        """Put the finished replacement in this run's place. If this is cut short, it can be done again."""
        new, written = self.replacement.folder, self.replacement.written()
        if self.replacement.config_file.exists():  # which moves first, so the old files go only once
            kept = {self.folder / path.relative_to(new) for path in written}
            self._remove([path for path in self.written() if path not in kept])
        for path in (*written, new / "run.json"):
            (place := self.folder / path.relative_to(new)).parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, place)
        if (new / "logs").is_dir():  # what another logger wrote
            shutil.copytree(new / "logs", self.folder / "logs", dirs_exist_ok=True)
        shutil.rmtree(new)

    def _remove(self, files: list[Path]) -> None:
        for path in files:
            path.unlink()
            with suppress(OSError):  # the folder has other files
                os.removedirs(path.parent)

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


def _has_keys(path: Path, *keys: str) -> bool:
    try:
        return set(keys) <= json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return False


def newest_runs(folder: Path, sample: bool) -> dict[str, Run]:
    """The newest finished run on the sample, or on real data, for each task.

    A fine-tuned run that scored under its start is passed over.
    """
    runs = [Run(path.parent) for path in folder.glob("*/run.json")]
    kept = (run for run in runs if run.finished() and not run.record().get("worse_than_start"))
    finished = sorted(kept, key=lambda run: run.record()["finished"])
    return {run.task(): run for run in finished if run.record()["sample"] == sample}


def read_yaml(path: Path) -> JsonObject:
    try:
        content = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        raise SarcasmError(f"{path} doesn't exist.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise SarcasmError(f"{path} isn't plain YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise SarcasmError(f"{path} must be a YAML mapping, such as `model: {{lr: 0.001}}`.")
    return content or {}
