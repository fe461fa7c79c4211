"""A pretrained network that describes sound or frames."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import torch
from safetensors.torch import load_file

from sarcasm_suite._utils.hub import HubError, fetching, is_downloaded
from sarcasm_suite.features.settings import FeatureSettings

if TYPE_CHECKING:
    from transformers import PreTrainedModel

NetworkConfig: TypeAlias = dict[str, Any]  # a transformers config, as JSON holds it


class Encoder(ABC):
    """Loads its network on first use: from a model ``folder`` that has it, or else from the hub."""

    FILE: ClassVar[str]
    TYPES: ClassVar[tuple[str, ...]]  # of the transformers models that it can run

    def __init__(
        self, settings: FeatureSettings, folder: Path | None = None, config: NetworkConfig | None = None
    ) -> None:
        self.settings = settings
        self.device = torch.device("cpu")
        self._config = config
        self.weights = folder / self.FILE if folder and (folder / self.FILE).is_file() else None

    @property
    @abstractmethod
    def name(self) -> str:
        """The network's name in the settings."""

    @abstractmethod
    def _build(self, pretrained: bool) -> torch.nn.Module:
        """Make the network, with its published weights if ``pretrained``."""

    @property
    def config(self) -> NetworkConfig | None:
        """The config of a transformers model, whose name has a slash or is a folder's. Other networks have None."""
        if self._config is None and ":" not in self.name and ("/" in self.name or Path(self.name).is_dir()):
            from transformers import AutoConfig

            with fetching(self.name):
                is_cached = is_downloaded(self.name)
                found = AutoConfig.from_pretrained(
                    self.name, trust_remote_code=False, local_files_only=is_cached
                ).to_dict()
            if found["model_type"] not in self.TYPES:
                raise HubError(f"{self.name} is a {found['model_type']}, not a {' or '.join(self.TYPES)}.")
            self._config = found
        return self._config

    @cached_property
    def network(self) -> torch.nn.Module:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            torch.default_generator.manual_seed(0)  # random weights must be the same ones each time, to be cached
            network = self._build(pretrained=self.weights is None)
            if self.weights is not None:
                network.load_state_dict(load_file(self.weights))
        return network.eval()

    def _transformer(self, pretrained: bool) -> "PreTrainedModel":
        from transformers import AutoConfig, AutoModel

        if not pretrained:
            architecture = {
                name: value
                for name, value in (self.config or {}).items()
                if not name.startswith("_") and "implementation" not in name
            }
            config = AutoConfig.for_model(**architecture)
            return AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
        with fetching(self.name):
            is_cached = is_downloaded(self.name)
            return AutoModel.from_pretrained(
                self.name,
                trust_remote_code=False,
                dtype=torch.float32,
                local_files_only=is_cached,
                adapter_kwargs={"local_files_only": is_cached},  # or it still asks the hub for an adapter
            )

    def _run(self, inputs: torch.Tensor, **options: bool) -> Any:
        """Return the network's own output: a tensor, or a transformers model's named outputs."""
        with torch.inference_mode(False):  # Lightning validates in that mode, and what is moved there stays in it
            network = self.network.to(self.device)
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return network(inputs.to(self.device), **options)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "network"}
