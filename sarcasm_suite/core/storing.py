"""What a trained model writes into a model folder or a checkpoint. ``opening.py`` reads it back."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Protocol, runtime_checkable

from torch import nn

from sarcasm_suite._utils.classes import class_path
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.nn import adapters
from sarcasm_suite.storage import model_folder
from sarcasm_suite.storage.roles import Role


class _Declared(Protocol):
    FAMILY: ClassVar[str]
    ROLE: ClassVar[Role]


@runtime_checkable
class HasSideNetworks(Protocol):
    """A model whose features come from pretrained networks, which a self-contained folder must hold too."""

    def side_networks(self) -> dict[str, nn.Module]:
        """Return those networks, by the name of their file."""


def is_own_class(model: type) -> bool:
    """Return whether a model's class is this package's. A user's may compute anything, from any field."""
    return model.__module__.startswith("sarcasm_suite.")


def stored_names(model: type[_Declared]) -> dict[str, str]:
    """Return how stored files name a model's family, its role and, if it is a user's, its class."""
    names = {"kind": model.FAMILY, "role": model.ROLE}
    return names if is_own_class(model) else names | {"class": class_path(model)}


def write_model(
    folder: Path,
    manifest: JsonObject,
    network: nn.Module,
    base: nn.Module | None,
    side_networks: Mapping[str, nn.Module],
) -> None:
    """Write a model folder.

    Args:
        folder: Where it goes.
        manifest: The model's names, ``options`` and ``spec``.
        network: Its weights.
        base: The pretrained part of ``network`` that is left out. With None, adapters are merged and all is stored.
        side_networks: Further networks, by the name of their file.
    """
    if base is None:
        state = adapters.merged_state(network)
        spec = {name: value for name, value in manifest["spec"].items() if name != "base"}
        manifest = manifest | {"options": manifest["options"] | {"lora_rank": 0}, "spec": spec}
    else:
        state = adapters.own_state(network, base)
    others = {file_name: each.state_dict(keep_vars=True) for file_name, each in side_networks.items()}
    model_folder.write(folder, manifest, {model_folder.WEIGHTS: state, **others})
