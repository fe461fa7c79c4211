"""The run folder, and opening a trained model from it, from its ``model/`` or from a checkpoint."""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from sarcasm_suite._files import check_version, read_versioned, write_json
from sarcasm_suite.errors import SarcasmError, unknown

if TYPE_CHECKING:
    from sarcasm_suite.training.module import TaskModule

FORMAT_VERSION = 1

_CLASSES = {"moses": "MOSES", "msti": "MSTI", "affect": "AffectClassifier"}
_OURS = ("config.yaml", "last.ckpt", "logs", "model", "train", "val", "test", "run.json")


def module_class(kind: str) -> "type[TaskModule]":
    if kind not in _CLASSES:
        raise unknown("kind of model", kind, _CLASSES)
    return getattr(import_module(f"sarcasm_suite.{kind}.module"), _CLASSES[kind])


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


def newest_runs(folder: Path) -> dict[str, Run]:
    """The newest finished run for each task: ``moses``, ``msti``, or a classifier's label."""
    runs = [Run(path.parent) for path in folder.glob("*/run.json")]
    finished = sorted((run for run in runs if run.finished()), key=lambda run: run.record()["finished"])
    return {run.record()["task"]: run for run in finished}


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


def locate_model(source: str | os.PathLike[str]) -> Path:
    """The model folder or checkpoint file that ``source`` stands for."""
    path = Path(source).expanduser()
    if not path.exists():
        raise SarcasmError(f"{path} doesn't exist. `sarcasm fit` trains a model, and `sarcasm demo` trains small ones.")
    if path.is_file():
        return path
    if (run := Run(path)).exists() and run.record() and not run.model.is_dir():
        raise SarcasmError(f"{path} has no model yet. Carry on with `sarcasm fit ... --out {path} --resume`.")
    if run.model.is_dir():
        return run.model
    if not any((path / name).is_file() for name in ("model.json", "model.safetensors")):
        raise SarcasmError(f"{path} is not a run or a model folder: it has no model.json.")
    return path


def describe_model(source: str | os.PathLike[str], kinds: tuple[str, ...] = tuple(_CLASSES)) -> dict[str, Any]:
    """A stored model's ``kind``, ``options`` and ``spec``, without building it."""
    from sarcasm_suite.training.model_folder import read_manifest

    path = locate_model(source)
    stored = read_manifest(path) if path.is_dir() else _read_checkpoint(path)
    if stored["kind"] not in kinds:
        raise SarcasmError(
            f"{source} is a model of the kind {stored['kind']}, and {' or '.join(kinds)} is needed here."
        )
    return stored


def open_module(source: str | os.PathLike[str], kinds: tuple[str, ...] = tuple(_CLASSES), **permissions: Any) -> Any:
    """The trained LightningModule, on the CPU and in eval mode."""
    from transformers import PreTrainedModel
    from transformers.initialization import no_init_weights

    from sarcasm_suite.training import model_folder

    path, stored = locate_model(source), describe_model(source, kinds)
    try:
        with no_init_weights():
            folder = path if path.is_dir() else None
            module = module_class(stored["kind"]).restore(stored["options"], stored["spec"], folder, **permissions)
        for part in module.modules():
            if isinstance(part, PreTrainedModel):
                part.tie_weights()
        if path.is_dir():
            model_folder.load_weights(module.network, path / model_folder.WEIGHTS)
        else:
            module.load_state_dict(stored["state_dict"])
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise SarcasmError(f"{path} is damaged, or from a newer release: {str(error)[:300]}") from error
    return module.eval()


def _read_checkpoint(path: Path) -> dict[str, Any]:
    import torch

    from sarcasm_suite.training import model_folder
    from sarcasm_suite.training.module import MANIFEST_KEY

    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        manifest, options = checkpoint[MANIFEST_KEY], dict(checkpoint["hyper_parameters"])
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, KeyError, TypeError, IndexError):
        raise SarcasmError(
            f"{path} is cut off, isn't our checkpoint, or holds more than weights and settings."
        ) from None
    check_version(path, manifest["format_version"], model_folder.FORMAT_VERSION)
    return {**manifest, "spec": options.pop("spec"), "options": options, "state_dict": checkpoint["state_dict"]}
