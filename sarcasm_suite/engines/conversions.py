"""A model's conversion for an engine, kept in the cache, and the model with that engine as its text network."""

import hashlib
import shutil
from importlib import metadata
from pathlib import Path
from typing import cast

import torch
from filelock import FileLock
from safetensors.torch import save_file
from transformers.initialization import no_init_weights

from sarcasm_suite._utils.files import cache_home, digest, flush, new_folder
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Access, EngineName, TaskModule, open_module, trusted_class
from sarcasm_suite.engines import encoders, generators, language_models
from sarcasm_suite.engines.choosing import LIBRARIES
from sarcasm_suite.moses import MOSES
from sarcasm_suite.nn import adapters, window
from sarcasm_suite.nn.integers import largest_weight
from sarcasm_suite.storage import model_folder
from sarcasm_suite.storage.sources import Stored, fingerprint

FORMAT_VERSION = 3  # part of a conversion's name, so one of another version is made afresh
_REST = "rest.safetensors"  # the weights outside the text network
_CHECKSUM = "checksum"  # of the other files


@torch.inference_mode(False)
def open_on_engine(stored: Stored, access: Access, engine: EngineName) -> TaskModule:
    """Return a model that can only predict, and convert it first if the cache has no whole conversion.

    Its torch text network is never filled, so that takes no memory, and the base needn't be there.
    """
    model, folder = trusted_class(stored, access), _converted(stored, access, engine)
    text = stored.spec["text"] | {"tokenizer": (folder / model_folder.TOKENIZER).read_text(encoding="utf-8")}
    with no_init_weights():
        module = model(**stored.options | {"lora_rank": 0}, spec=stored.spec | {"base": None, "text": text})
    module.grant(access, stored.path if stored.state is None else None)
    rest = adapters.own_state(module.network, module.text_network)
    model_folder.fill(rest, model_folder.read_weights(folder / _REST), folder / _REST)
    if engine == "onnx":
        module.network.encoder = encoders.OnnxEncoder(folder, module.text_network.config)
    elif _is_language_model(stored):
        module.network = language_models.Generator(folder)
    else:
        module.network = generators.Translator(folder, module.network.prompt)
    return module.eval()


def _converted(stored: Stored, access: Access, engine: EngineName) -> Path:
    """Return the conversion's folder in the cache. It is made if it isn't there, or is damaged."""
    made_for = [FORMAT_VERSION, fingerprint(stored.path), metadata.version(LIBRARIES[engine][0]), largest_weight()]
    folder = cache_home() / "engines" / f"{engine}-{digest(made_for)[:24]}"
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):  # another process may have been quicker
            shutil.rmtree(folder, ignore_errors=True)
            _convert(stored, access, engine, folder)
    return folder


def _convert(stored: Stored, access: Access, engine: EngineName, folder: Path) -> None:
    is_language_model = _is_language_model(stored)
    module = open_module(stored.source, access, merge=not is_language_model)  # merged, all of it would be in float32
    log.warning(f"Converting {stored.source} for {engine}, once. This can take a minute or two.")
    with new_folder(folder) as staging:
        own = adapters.own_state(module.network, module.text_network)
        rest = {name: each.detach().contiguous() for name, each in own.items() if not adapters.is_adapter_weight(name)}
        save_file(rest, staging / _REST)
        (staging / model_folder.TOKENIZER).write_text(module.text["tokenizer"], encoding="utf-8")
        if engine == "onnx":
            encoders.convert(module.text_network, module.tokenizer, window(module.text, 2**16), staging)
        elif is_language_model:
            language_models.convert(module.text_network, staging)
        else:
            generators.convert(cast(MOSES, module), staging)
        (staging / _CHECKSUM).write_bytes(_checksum(staging))
        for file in staging.iterdir():
            file.chmod(staging.stat().st_mode & 0o666)  # as the umask says; safetensors makes its files private
            flush(file)


def _is_language_model(stored: Stored) -> bool:
    return stored.spec["text"]["config"]["model_type"] in language_models.FAMILIES


def _is_whole(folder: Path) -> bool:
    return (folder / _CHECKSUM).is_file() and (folder / _CHECKSUM).read_bytes() == _checksum(folder)


def _checksum(folder: Path) -> bytes:
    """Return a line for each file. Gigabytes are read at every load, so the hash is XXH3 and not SHA-256."""
    from xxhash import xxh3_128

    lines = []
    for path in sorted(folder.glob("[!.]*")):  # a file manager may add hidden files
        if path.name != _CHECKSUM:
            with path.open("rb") as file:
                lines.append(f"{hashlib.file_digest(file, xxh3_128).hexdigest()}  {path.name}\n")
    return "".join(lines).encode()
