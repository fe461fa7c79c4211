"""The run folder, and opening a trained model from it, from its ``model/`` or from a checkpoint."""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from sarcasm_suite import starters
from sarcasm_suite._files import check_version, read_versioned, write_json
from sarcasm_suite._hub import HUB_SCHEME, download_model
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.starters import STARTERS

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


def is_name(source: str | os.PathLike[str]) -> bool:
    """Whether ``source`` is a starter's name or an address on the hub. A path that exists wins."""
    return (str(source) in STARTERS.values() or str(source).startswith(HUB_SCHEME)) and not Path(source).exists()


def reference(source: str | os.PathLike[str]) -> str:
    """How to name the same model from another working folder."""
    return str(source if is_name(source) else Path(source).expanduser().absolute())


def locate_model(source: str | os.PathLike[str]) -> Path:
    """The model folder or checkpoint file that ``source`` stands for."""
    if is_name(source):
        return download_model(str(source)) if str(source).startswith(HUB_SCHEME) else starters.FOLDER / source
    path = Path(source).expanduser()
    if not path.exists():
        raise SarcasmError(
            f"{path} doesn't exist. Give a run that `sarcasm fit` trained, hf://owner/name, or a starter: "
            f"{', '.join(STARTERS.values())}."
        )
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


def open_module(
    source: str | os.PathLike[str], kinds: tuple[str, ...] = tuple(_CLASSES), merge: bool = True, **permissions: Any
) -> Any:
    """The trained LightningModule, on the CPU and in eval mode. ``merge=False`` keeps its adapters apart."""
    from transformers import PreTrainedModel
    from transformers.initialization import no_init_weights

    from sarcasm_suite.training import migrations
    from sarcasm_suite.training.bases import fetching_base
    from sarcasm_suite.training.pretrained import fetch_tokenizer

    path, stored = locate_model(source), describe_model(source, kinds)
    spec, folder = stored["spec"], path if path.is_dir() else None
    try:
        base = spec.get("base")
        if not folder:  # a checkpoint holds its base's weights
            spec.pop("base", None)
        with fetching_base(base, source) if "base" in spec else nullcontext(), no_init_weights():
            if "base" in spec:
                spec["text"]["tokenizer"] = fetch_tokenizer(base["name"]).backend_tokenizer.to_str()
            module = module_class(stored["kind"]).restore(stored["options"], spec, folder, **permissions)
        for part in module.modules():
            if isinstance(part, PreTrainedModel):
                part.tie_weights()
        if folder:
            module.load_weights(folder, stored["format_version"])
        else:
            migrations.upgrade_weights(stored["state_dict"], stored["kind"], stored["format_version"], "network.")
            module.load_state_dict(stored["state_dict"])
            module.spec.update({"base": base} if base else {})
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise SarcasmError(f"{path} is damaged, or from a newer release: {str(error)[:300]}") from error
    if merge:
        module.merge_adapters()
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
