"""A pretrained network that describes sound or frames."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from safetensors.torch import load_file

from sarcasm_suite._utils.hub import HubError, fetching
from sarcasm_suite.features.settings import FeatureSettings


class Encoder(ABC):
    """Loads its network on first use: from a model ``folder`` that has it, or else from the hub."""

    FILE: ClassVar[str]
    TYPES: ClassVar[tuple[str, ...]]  # of the transformers models that it can run

    def __init__(self, settings: FeatureSettings, folder: Path | None = None, config: Any = None) -> None:
        self.settings, self._config, self.device = settings, config, torch.device("cpu")
        self.weights = folder / self.FILE if folder and (folder / self.FILE).is_file() else None

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def _build(self, pretrained: bool) -> Any: ...

    @property
    def config(self) -> dict[str, Any] | None:
        """That of a transformers model, whose name has a slash or is a folder's."""
        if self._config is None and ":" not in self.name and ("/" in self.name or Path(self.name).is_dir()):
            from transformers import AutoConfig

            with fetching(self.name):
                found = AutoConfig.from_pretrained(self.name, trust_remote_code=False).to_dict()
            if found["model_type"] not in self.TYPES:
                raise HubError(f"{self.name} is a {found['model_type']}, not a {' or '.join(self.TYPES)}.")
            self._config = found
        return self._config

    @cached_property
    def network(self) -> Any:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            torch.default_generator.manual_seed(0)  # random weights must be the same ones each time, to be cached
            network = self._build(pretrained=self.weights is None)
            if self.weights is not None:
                network.load_state_dict(load_file(self.weights))
        return network.eval()

    def _transformer(self, pretrained: bool) -> Any:
        from transformers import AutoConfig, AutoModel

        options: dict[str, Any] = {"trust_remote_code": False, "dtype": torch.float32}
        if not pretrained:
            plain = {k: v for k, v in (self.config or {}).items() if k[0] != "_" and "implementation" not in k}
            return AutoModel.from_config(AutoConfig.for_model(**plain), **options)
        with fetching(self.name):
            return AutoModel.from_pretrained(self.name, **options)

    def _run(self, inputs: torch.Tensor, **options: Any) -> Any:
        with torch.inference_mode(False):  # Lightning validates in that mode, and what is moved there stays in it
            network = self.network.to(self.device)
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return network(inputs.to(self.device), **options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "network"}
