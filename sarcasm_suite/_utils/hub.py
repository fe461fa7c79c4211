"""Pretrained models by name, with one clear line when they can't be had."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.files import MODEL_FILES
from sarcasm_suite.errors import SarcasmError, unknown

HUB_SCHEME = "hf://"


class HubError(SarcasmError):
    """A pretrained model can't be found or fetched."""


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except (SarcasmError, MemoryError):
        raise
    except Exception as error:  # hub clients, their transports and the loaders share no base class
        advice = "check the name and the connection to the model hub, or give a folder"
        raise HubError(f"Can't load {name!r}: {advice} ({first_sentence(error)}).") from error


def first_sentence(error: Exception) -> str:
    return re.split(r"(?<=[a-z])\. |\n", str(error).strip())[0].rstrip(".")


def hub_address(address: str) -> tuple[str, str | None]:
    """The repository and the revision."""
    if not (found := re.fullmatch(rf"{HUB_SCHEME}([\w.-]+/[\w.-]+)/?(?:@(\S+))?", address)):
        raise SarcasmError(f"An address on the hub is hf://owner/name or hf://owner/name@revision, not {address}.")
    return found[1], found[2]


def download_model(address: str) -> Path:
    """A cached copy of one of our model folders. Nothing else in its repository is fetched."""
    from huggingface_hub import snapshot_download

    repository, revision = hub_address(address)
    files = [*MODEL_FILES, "README.md"]
    with fetching(address):
        # The manifest comes first, so that another library's weights aren't downloaded in vain.
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=files[0]))
        if not (folder / files[0]).is_file():
            raise SarcasmError(f"{address} has no model.json, so it isn't a model that `sarcasm push` uploaded.")
        return Path(snapshot_download(repository, revision=folder.name, allow_patterns=files))


def check_timm_name(name: str) -> None:
    """Only timm's own registry is accepted, since other sources need the network even to be rebuilt."""
    import timm

    if ":" in name or not timm.is_model(name):
        raise HubError(str(unknown("timm model", name, timm.list_models())))


def timm_model(name: str, pretrained: bool, **options: Any) -> Any:
    import timm

    check_timm_name(name)
    with fetching(name):
        return timm.create_model(name, pretrained=pretrained, **options)


def is_downloaded(name: str, *files: str) -> bool:
    """Whether a model is a folder, or the hub's cache has one of these files of it: by default, its weights."""
    from huggingface_hub import try_to_load_from_cache

    with fetching(name):
        cached = (try_to_load_from_cache(name, file) for file in files or ["model.safetensors"])
        return Path(name).is_dir() or any(isinstance(each, str) for each in cached)


def is_at_hand(name: str) -> bool:
    """Whether a text network can be loaded without a connection."""
    has_weights = is_downloaded(name) or _has_every_shard(name)
    return has_weights and is_downloaded(name, "tokenizer.json", "vocab.txt")


def _has_every_shard(name: str) -> bool:
    """Whether the hub's cache has all of a large model, whose weights are in several files."""
    from huggingface_hub import try_to_load_from_cache

    index = try_to_load_from_cache(name, "model.safetensors.index.json")
    if not isinstance(index, str):
        return False
    shards = set(json.loads(Path(index).read_bytes())["weight_map"].values())
    return all(is_downloaded(name, shard) for shard in shards)
