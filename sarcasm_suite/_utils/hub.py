"""Pretrained models by name, with one clear line when they can't be had."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging import LogRecord, getLogger
from pathlib import Path
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from sarcasm_suite._utils.files import MODEL_FILES
from sarcasm_suite.errors import SarcasmError, unknown

HUB_SCHEME = "hf://"

# What the starters and the themes are built on. These names mean these commits, unless a stored model names another.
COMMITS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "facebook/bart-large-cnn": "37f520fa929c961707657b28798b30c003dd100b",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}

Part: TypeAlias = Literal["config", "tokenizer", "weights"]

_SAFETENSORS, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
_FILES: dict[Part, list[str]] = {  # any one of which will do
    "config": ["config.json"],
    "tokenizer": ["tokenizer.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model"],
    "weights": [_SAFETENSORS, "pytorch_model.bin"],
}


class Location(TypedDict):
    pretrained_model_name_or_path: str
    revision: NotRequired[str]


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
    """Build a timm model. Cached weights are given to it as a file, or it would ask the hub about them."""
    import timm

    check_timm_name(name)
    with fetching(name):
        config = timm.get_pretrained_cfg(name) if pretrained else None
        if config and config.hf_hub_id and (folder := _cached_folder(config.hf_hub_id, None, [_SAFETENSORS])):
            options["pretrained_cfg_overlay"] = {"file": str(folder / _SAFETENSORS), "custom_load": False}
        return timm.create_model(name, pretrained=pretrained, **options)


def locate(name: str, part: Part, commit: str | None = None) -> Location:
    """Return the arguments that tell ``from_pretrained`` where a part of a model is.

    A cached part is named by its folder. Given a name, transformers asks the hub even about what it has.
    """
    if folder := _folder_with(name, part, commit):
        return {"pretrained_model_name_or_path": str(folder)}
    return {"pretrained_model_name_or_path": name, "revision": commit or COMMITS.get(name, "main")}


def fetch_safetensors(name: str, commit: str | None = None) -> list[Path]:
    """Return the files of a model's weights, downloaded if need be, or none if they aren't safetensors."""
    with fetching(name):
        folder = _folder_with(name, "weights", commit) or _download_safetensors(name, commit)
        if (folder / _SAFETENSORS).is_file():
            return [folder / _SAFETENSORS]
        return [folder / shard for shard in _shards(folder)] if (folder / _SHARD_INDEX).is_file() else []


def is_at_hand(name: str, *parts: Part, commit: str | None = None) -> bool:
    """Return whether these parts of a model can be loaded without a connection."""
    return all(_folder_with(name, part, commit) for part in parts)


def commit_of(name: str) -> str | None:
    """Return the commit at which a model that has been fetched is loaded, or None for a folder."""
    if Path(name).is_dir():
        return None
    folder = _folder_with(name, "config", None)
    return folder.name if folder else COMMITS.get(name)


def is_downloaded(name: str, *files: str) -> bool:
    """Return whether a model is a folder, or the cache has one of these files of its main branch, or its weights."""
    return Path(name).is_dir() or _cached_folder(name, None, files or [_SAFETENSORS]) is not None


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide transformers' bar for reading weights and its report on unused ones, but not the bar of a download."""
    from transformers.utils import logging

    def is_no_report(record: LogRecord) -> bool:
        return "LOAD REPORT" not in record.getMessage()

    reporter = getLogger("transformers.modeling_utils")
    reporter.addFilter(is_no_report)
    previous = logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
        reporter.removeFilter(is_no_report)


def _folder_with(name: str, part: Part, commit: str | None) -> Path | None:
    if Path(name).is_dir():
        return Path(name)
    commit = commit or COMMITS.get(name)
    if folder := _cached_folder(name, commit, _FILES[part]):
        return folder
    if part == "weights" and (folder := _cached_folder(name, commit, [_SHARD_INDEX])):
        return folder if all((folder / shard).is_file() for shard in _shards(folder)) else None
    return None


def _shards(folder: Path) -> list[str]:
    return sorted(set(json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values()))


def _download_safetensors(name: str, commit: str | None) -> Path:
    from huggingface_hub import snapshot_download

    files = ["config.json", _SAFETENSORS, _SHARD_INDEX, "model-*-of-*.safetensors"]
    return Path(snapshot_download(name, revision=commit or COMMITS.get(name), allow_patterns=files))


def _cached_folder(name: str, commit: str | None, files: Sequence[str]) -> Path | None:
    """Return the hub cache's folder for a commit, or for the main branch, if it has one of these files."""
    from huggingface_hub import try_to_load_from_cache

    with fetching(name):
        paths = [try_to_load_from_cache(name, file, revision=commit) for file in files]
    return next((Path(path).parent for path in paths if isinstance(path, str)), None)
