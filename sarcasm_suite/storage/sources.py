"""A RUN argument: a run, a model folder, a checkpoint, a starter's name or an address on the hub."""

import pickle
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import torch

from sarcasm_suite import starters
from sarcasm_suite._utils.files import AnyPath, check_version, digest, file_digest
from sarcasm_suite._utils.hub import HUB_SCHEME, download_model
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.storage import model_folder
from sarcasm_suite.storage.model_folder import MANIFEST, WEIGHTS
from sarcasm_suite.storage.roles import Role, can_serve, stored_role
from sarcasm_suite.storage.runs import Run

LLM_SCHEME = "llm:"


class Stored(NamedTuple):
    """A stored model, not yet built."""

    source: AnyPath  # as the user named it
    path: Path  # of its model folder or checkpoint
    version: int
    family: str
    role: Role
    name: str  # its family or, for a user's own model, its class
    options: JsonObject
    spec: JsonObject
    state: dict[str, torch.Tensor] | None  # only a checkpoint has its weights here


def is_name(source: AnyPath) -> bool:
    """Whether ``source`` is a starter's name, an address on the hub or an LLM. A path that exists wins."""
    named = str(source) in starters.NAMES or str(source).startswith((HUB_SCHEME, LLM_SCHEME))
    return named and not Path(source).exists()


def is_starter(source: AnyPath) -> bool:
    return str(source) in starters.NAMES and is_name(source)


def is_llm(source: AnyPath) -> bool:
    return str(source).startswith(LLM_SCHEME) and is_name(source)


def reference(source: AnyPath) -> str:
    """How to name the same model from another working folder."""
    return str(source if is_name(source) else Path(source).expanduser().absolute())


def locate_model(source: AnyPath) -> Path:
    """The model folder or checkpoint file that ``source`` stands for."""
    if is_llm(source):
        raise SarcasmError(f"{source} can only explain. To score it, use `sarcasm predict`, then `sarcasm score`.")
    if is_name(source):
        return download_model(str(source)) if str(source).startswith(HUB_SCHEME) else starters.FOLDER / source
    path = Path(source).expanduser()
    if not path.exists():
        raise SarcasmError(
            f"{path} doesn't exist. Give a run that `sarcasm fit` trained, hf://owner/name, or a starter: "
            f"{', '.join(starters.NAMES)}."
        )
    if (run := Run(path)).exists() and run.record() and not run.model.is_dir():
        raise SarcasmError(f"{path} has no model yet. Carry on with `sarcasm fit ... --out {path} --resume`.")
    if run.model.is_dir():
        return run.model
    if not any(each.is_file() for each in (path, path / MANIFEST, path / WEIGHTS)):
        raise SarcasmError(f"{path} is not a run or a model folder: it has no model.json.")
    return path


def model_files(path: Path) -> list[Path]:
    """The files that decide what a located model answers."""
    return [path] if path.is_file() else [path / MANIFEST, path / WEIGHTS]


def fingerprint(path: Path) -> str:
    """Identifies a located model by its content, wherever it has been moved."""
    return digest([file_digest(file) for file in model_files(path)])[:32]


def describe_model(source: AnyPath, families: Collection[str] | None = None, role: Role | None = None) -> Stored:
    """Read what a model says of itself, and refuse one that isn't of these ``families`` or can't take this ``role``."""
    path = locate_model(source)
    found = model_folder.read_manifest(path) if path.is_dir() else _read_checkpoint(path)
    family, own_role = found["kind"], stored_role(found)
    if families is not None and family not in families:
        raise SarcasmError(f"{source} is a model of the kind {family}, and {' or '.join(families)} is needed here.")
    if role is not None and not can_serve(own_role, role):
        raise SarcasmError(
            f"{source} can't be the {role}: it is a model of the kind {family}, whose role is {own_role}."
        )
    return Stored(
        source=source,
        path=path,
        version=found["format_version"],
        family=family,
        role=own_role,
        name=found.get("class") or family,
        options=found["options"],
        spec=found["spec"],
        state=found.get("state"),
    )


def _read_checkpoint(path: Path) -> JsonObject:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        manifest, options = checkpoint[model_folder.CHECKPOINT_KEY], dict(checkpoint["hyper_parameters"])
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, KeyError, TypeError, IndexError):
        message = f"{path} is cut off, isn't our checkpoint, or holds more than weights and settings."
        raise SarcasmError(message) from None
    check_version(path, manifest["format_version"], model_folder.FORMAT_VERSION)
    return {**manifest, "spec": options.pop("spec"), "options": options, "state": checkpoint["state_dict"]}
