"""The model folder: ``model.json``, ``tokenizer.json`` and safetensors. Opening one executes no pickle."""

import filecmp
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import MODEL_FILES, flush, read_versioned
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.partials import partial_beside, partial_name
from sarcasm_suite.errors import SarcasmError, some

FORMAT_VERSION = 2
MANIFEST, WEIGHTS, TOKENIZER = "model.json", "model.safetensors", "tokenizer.json"
CHECKPOINT_KEY = "sarcasm_suite"  # under which a Lightning checkpoint has its version and kind


def write(folder: Path, manifest: JsonObject, states: Mapping[str, Mapping[str, Tensor]]) -> None:
    """Write a model. Whenever the process dies, a model that was in ``folder`` stays whole.

    ``states`` maps file names to weights, and includes ``WEIGHTS``. An adapter uses its base's tokenizer.
    """
    if folder.exists() and not (folder / MANIFEST).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise SarcasmError(f"{folder} exists and is not a model folder. Choose another place.")
    with partial_beside(folder.absolute()) as staging:
        staging.mkdir()
        spec = dict(manifest["spec"])
        if "text" in spec:
            spec["text"] = dict(spec["text"])
            tokenizer = spec["text"].pop("tokenizer")
            if "base" not in spec:
                (staging / TOKENIZER).write_text(tokenizer, encoding="utf-8")
        for name, state in states.items():
            _save(state, staging / name)
        sizes = {path.name: path.stat().st_size for path in sorted(staging.iterdir())}
        content = {"format_version": FORMAT_VERSION, "written_by": __version__, **manifest}
        content |= {"spec": spec, "files": sizes}
        (staging / MANIFEST).write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")
        for path in staging.iterdir():
            flush(path)
            model = next(each for each in (folder / path.name, folder / WEIGHTS, staging) if each.exists())
            path.chmod(model.stat().st_mode & 0o666)  # that of what it replaces; safetensors makes its files private
        _swap(staging, folder, [name for name in (*sizes, MANIFEST) if name != WEIGHTS])


def read_manifest(folder: Path) -> JsonObject:
    """The manifest with the tokenizer back in its ``spec``, after checking that every file is there and whole."""
    manifest = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    if not all(isinstance(manifest.get(key), dict) for key in ("options", "spec", "files")) or "kind" not in manifest:
        raise SarcasmError(f"{folder / MANIFEST} is damaged. Copy it again.")
    for name, size in manifest["files"].items():
        path = folder / Path(name).name
        if not path.is_file():
            raise SarcasmError(f"{path} is missing. Copy the whole model folder again.")
        if path.stat().st_size != size:
            raise SarcasmError(f"{path} is cut off or changed: it has {path.stat().st_size:,} bytes of {size:,}.")
    if "text" in manifest["spec"] and "base" not in manifest["spec"]:
        manifest["spec"]["text"]["tokenizer"] = (folder / TOKENIZER).read_text(encoding="utf-8", errors="replace")
    return manifest


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise SarcasmError(f"{path} is damaged ({error}). Copy it again.") from None


def fill(state: Mapping[str, Tensor], stored: Mapping[str, Tensor], path: Path) -> None:
    """Copy stored weights into a network's own tensors."""
    own = _distinct(state)
    if differing := own.keys() ^ stored.keys() or {name for name in own if own[name].shape != stored[name].shape}:
        raise SarcasmError(f"{path} doesn't fit the model's architecture: {some(sorted(differing), 5)}.")
    for name, tensor in own.items():
        tensor.detach().copy_(stored[name])


def _distinct(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Tied weights are stored once, under the first of their names. safetensors' save_model can't leave a base out."""
    return dict({id(tensor): (name, tensor) for name, tensor in sorted(state.items(), reverse=True)}.values())


def _save(state: Mapping[str, Tensor], path: Path) -> None:
    try:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in _distinct(state).items()}, path)
    except SafetensorError as error:
        raise OSError(f"Can't write {path.name}: {error}") from error


def _swap(staging: Path, folder: Path, fixed: list[str]) -> None:
    if all((folder / name).is_file() and filecmp.cmp(staging / name, folder / name, shallow=False) for name in fixed):
        (staging / WEIGHTS).replace(folder / WEIGHTS)  # during training only the weights change: one atomic step
    elif not folder.exists():
        staging.rename(folder)
    elif not (folder / MANIFEST).exists():  # an empty folder, which may be the working one
        for name in (WEIGHTS, *fixed):
            (staging / name).replace(folder / name)
    else:
        folder = folder.resolve()
        previous, ours = partial_name(folder).with_suffix(".previous"), [*MODEL_FILES, *fixed]
        shutil.copytree(folder, staging, dirs_exist_ok=True, ignore=lambda at, _: ours if Path(at) == folder else [])
        folder.rename(previous)
        staging.rename(folder)
        shutil.rmtree(previous)
