"""A stored model's text network, read one weight at a time, so that converting it needs little memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor
from transformers import PreTrainedModel

from sarcasm_suite._utils.hub import fetching
from sarcasm_suite.nn import adapters, bases

_BLOCK = 2**18  # values that are worked on at a time, which stay in the CPU's cache


class Weights(ABC):
    """The weights of ``network`` by their names in it, in float32 and with any adapter added.

    ``network`` gives the config, the shapes and which weights are tied. It needn't hold their values.
    """

    def __init__(self, network: PreTrainedModel) -> None:
        self.config = network.config
        self.tensors: dict[str, Tensor] = network.state_dict(keep_vars=True)

    @abstractmethod
    def blocks(self, name: str) -> Iterator[Tensor]:
        """Yield a weight a few rows at a time. The blocks may not be changed."""

    def read(self, name: str) -> Tensor:
        return torch.cat(list(self.blocks(name)))


class LoadedWeights(Weights):
    """Those of a network that holds them, with its adapters merged."""

    def blocks(self, name: str) -> Iterator[Tensor]:
        weight = self.tensors[name].detach()
        return iter(weight.split(_rows_of_a_block(weight)))


class _Place(NamedTuple):
    file: Path
    key: str
    shape: list[int]


class AdaptedWeights(Weights):
    """Those in the safetensors ``files`` of a pretrained base, with an ``adapter``. The base is never loaded whole."""

    def __init__(self, network: PreTrainedModel, files: Sequence[Path], adapter: Mapping[str, Tensor]) -> None:
        super().__init__(network)
        self._adapter = adapter
        self._parameters = dict(network.named_parameters())  # tied ones once
        self._places: dict[int, _Place] = {}  # by the id of the network's tensor, which tied weights share
        self._bit_sums: dict[int, int] = {}
        prefix = f"{network.base_model_prefix}."  # which a file has or lacks, by the class that saved it
        stored = {place.key.removeprefix(prefix): place for file in files for place in _places_in(file)}
        for name, tensor in self.tensors.items():
            place = stored.get(name.removeprefix(prefix))
            if place and place.shape == list(tensor.shape):
                self._places.setdefault(id(tensor), place)

    def are_complete(self) -> bool:
        """Tell whether the files have every weight under the network's name for it, and the adapter fits them."""
        fitting = 0
        for name, weight in self._parameters.items():
            if id(weight) not in self._places:
                return False
            if factors := adapters.factors(self._adapter, name):
                up, down = factors
                fitting += 2 * (up.shape[1:] == down.shape[:1] and up.shape[:1] + down.shape[1:] == weight.shape)
        return fitting == len(self._adapter)

    def blocks(self, name: str) -> Iterator[Tensor]:
        tensor = self.tensors[name]
        if id(tensor) not in self._places:  # a buffer that the base leaves at its default, such as BART's last bias
            yield tensor
            return
        place = self._places[id(tensor)]
        with safe_open(place.file, "pt") as file:  # opened for each weight, since pages stay resident until it closes
            weight = file.get_tensor(place.key)
        factors, rows, bit_sum = adapters.factors(self._adapter, name), _rows_of_a_block(weight), 0
        for start in range(0, len(weight), rows):
            block = weight[start : start + rows].float()
            bit_sum += bases.bit_sum(block)
            yield block.addmm(factors.up[start : start + rows], factors.down) if factors else block
        self._bit_sums[id(tensor)] = bit_sum

    def bit_sums(self) -> list[int]:
        """Return what identifies the base. It was summed on the way, so only unused weights are read for it."""
        for name, weight in self._parameters.items():
            if id(weight) not in self._bit_sums:
                self.read(name)
        return [self._bit_sums[id(weight)] for weight in self._parameters.values()]


def _rows_of_a_block(weight: Tensor) -> int:
    return max(_BLOCK // weight[0].numel(), 1)


def _places_in(path: Path) -> list[_Place]:
    with fetching(str(path)), safe_open(path, "pt") as file:
        return [_Place(path, key, file.get_slice(key).get_shape()) for key in file.keys()]  # noqa: SIM118
