"""The pretrained network that an adapter was trained on: how it is recognised, and fetched again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NotRequired, TypedDict

import tokenizers
import torch
from torch import Tensor, nn

from sarcasm_suite._utils.files import digest
from sarcasm_suite._utils.hub import COMMITS, HubError, commit_of, is_at_hand
from sarcasm_suite._utils.notices import log, size_text
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn.adapters import is_adapter_weight


class Base(TypedDict):
    """What a model stores in place of the network's weights and tokenizer: two digests, and where to get them."""

    name: str
    bytes: int
    weights: str
    vocabulary: str
    commit: NotRequired[str]  # on the hub. A folder has none, and release 0.1.0 stored none


def describe_base(name: str, network: nn.Module, tokenizer: str, commit: str | None = None) -> Base:
    """Describe the network that was loaded from ``name``, at ``commit`` or else where that name points."""
    weights = _own_weights(network)
    base: Base = {
        "name": str(Path(name).absolute()) if Path(name).is_dir() else name,
        "bytes": sum(weight.numel() for weight in weights) * min(weight.element_size() for weight in weights),
        "weights": _weights_digest(bit_sums(network)),
        "vocabulary": _vocabulary_digest(tokenizer),
    }
    if commit := commit or commit_of(name):
        base["commit"] = commit
    return base


def bit_sum(values: Tensor) -> int:
    """Sums of the bits are exact, several times quicker than a hash, and don't depend on transformers' names."""
    return int(values.float().contiguous().view(torch.int32).numpy().sum(dtype="int64"))


def bit_sums(network: nn.Module) -> list[int]:
    return [bit_sum(weight) for weight in _own_weights(network)]


def check_base(base: Base, sums: Iterable[int], tokenizer: str) -> None:
    """Refuse a network that isn't ``base``, by the ``bit_sum`` of each of its weights and by its tokenizer."""
    found = {"weights": _weights_digest(sums), "vocabulary": _vocabulary_digest(tokenizer)}
    if changed := [part for part in found if found[part] != base.get(part)]:
        raise SarcasmError(
            f"{base['name']} differs in its {' and '.join(changed)} from the one that this model was trained on, so "
            "the answers would be wrong. Restore that one or, if its download is damaged, remove it from the cache."
        )


@contextmanager
def fetching_base(base: Base, source: object) -> Iterator[None]:
    """Say what has to be downloaded for ``source``, and how to get it if that fails."""
    name, size = base["name"], size_text(base["bytes"])
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise SarcasmError(f"{source} is an adapter for the network in {name}, which is gone. Put it back.")
    commit = base.get("commit") or COMMITS.get(name)
    if is_at_hand(name, "tokenizer", "weights", commit=commit):
        yield
        return
    log.warning(f"Downloading {name} ({size}) from the Hugging Face hub, once. {source} is built on it.")
    try:
        yield
    except HubError as error:
        raise HubError(
            f"{source} needs {name} ({size}), which can't be fetched from the Hugging Face hub. On a connected "
            f"machine, run `hf download {name} --revision {commit or 'main'} --include '*.json' "
            "--include '*.txt' --include '*.safetensors'` "
            f"and copy its cache (HF_HOME), or `sarcasm export {source} --format folder --out DIR` and copy DIR."
        ) from error


def _own_weights(network: nn.Module) -> list[Tensor]:
    return [weight.detach() for name, weight in network.named_parameters() if not is_adapter_weight(name)]


def _weights_digest(sums: Iterable[int]) -> str:
    return digest(sorted(sums))[:16]


def _vocabulary_digest(tokenizer: str) -> str:
    return digest(tokenizers.Tokenizer.from_str(tokenizer).get_vocab())[:16]
