"""A model's conversion for an engine, kept in the cache, and the model with that engine as its text network."""

import hashlib
import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import torch
from filelock import FileLock
from torch import Tensor

from sarcasm_suite._utils.files import cache_home, digest, flush, new_folder
from sarcasm_suite.core import Access, EngineName, TaskModule, open_without_text_weights
from sarcasm_suite.engines import encoders, generators, language_models
from sarcasm_suite.engines.choosing import LIBRARIES
from sarcasm_suite.engines.converting import convert
from sarcasm_suite.nn.integers import largest_weight
from sarcasm_suite.storage.model_folder import TOKENIZER
from sarcasm_suite.storage.sources import Stored

FORMAT_VERSION = 4  # part of a conversion's name, so one of another version is made afresh
_CHECKSUM = "checksum"  # of the other files


@torch.inference_mode(False)
def open_on_engine(stored: Stored, access: Access, engine: EngineName) -> TaskModule:
    """Return a model that can only predict, and convert it first if the cache has no whole conversion.

    Its torch text network is never filled, so that takes no memory, and the base needn't be there.
    """
    module, folder = ensure_converted(stored, access, engine)
    module.text["tokenizer"] = (folder / TOKENIZER).read_text(encoding="utf-8")
    if engine == "onnx":
        module.network.encoder = encoders.open_encoder(folder, module.text_network.config)
    elif module.text_network.config.model_type in language_models.FAMILIES:
        module.network = language_models.Generator(folder)
    else:
        module.network = generators.Translator(folder, module.network.prompt)
    return module.eval()


def ensure_converted(stored: Stored, access: Access, engine: EngineName) -> tuple[TaskModule, Path]:
    """Return the model without its text weights, and its conversion, which is made if it is missing or damaged."""
    unfilled, text_weights = open_without_text_weights(stored, access)
    folder = _folder(stored, text_weights, engine)
    if _is_whole(folder):
        return unfilled, folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):  # another process may have been quicker
            shutil.rmtree(folder, ignore_errors=True)
            with new_folder(folder) as staging:
                tokenizer = convert(stored, unfilled, text_weights, staging)
                (staging / TOKENIZER).write_text(tokenizer, encoding="utf-8")
                (staging / _CHECKSUM).write_bytes(_checksum(staging))
                for file in staging.iterdir():
                    flush(file)
    return unfilled, folder


def is_converted(stored: Stored, engine: EngineName) -> bool:
    """Tell whether the cache has a conversion of one of our own models. It isn't checked for damage."""
    _, text_weights = open_without_text_weights(stored, Access())
    return (_folder(stored, text_weights, engine) / _CHECKSUM).is_file()


def _folder(stored: Stored, text_weights: Mapping[str, Tensor], engine: EngineName) -> Path:
    """Name a conversion by all that makes up the text network, so models that differ only beyond it share one."""
    from xxhash import xxh3_128_hexdigest

    weights = {
        name: [weight.dtype, weight.shape, xxh3_128_hexdigest(weight.flatten().view(torch.uint8).numpy().data)]
        for name, weight in text_weights.items()
    }
    network = [stored.spec["text"], stored.spec.get("base"), weights]
    made_for = [FORMAT_VERSION, metadata.version(LIBRARIES[engine][0]), largest_weight()]
    return cache_home() / "engines" / f"{engine}-{digest([network, made_for])[:24]}"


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
