"""Frames of video features, from a timm image encoder."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from sarcasm_suite._utils.hub import timm_model
from sarcasm_suite.features.settings import FeatureSettings

_BATCH = 16


class FrameEncoder:
    """Loads its network on first use, from ``weights`` if a model folder has them and from the hub otherwise."""

    def __init__(self, settings: FeatureSettings, weights: Path | None = None) -> None:
        self.settings, self.weights = settings, weights
        self.device = torch.device("cpu")

    @cached_property
    def network(self) -> Any:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            torch.default_generator.manual_seed(0)  # random weights must be the same ones each time, to be cached
            pretrained = self.settings.video_pretrained and self.weights is None
            network = timm_model(self.settings.video_encoder, pretrained, num_classes=0)
            if self.weights is not None:
                network.load_state_dict(load_file(self.weights))
        return network.eval()

    def __call__(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """[frame, feature] for [size, size, 3] RGB frames."""
        stream, rows = iter(frames), []
        while batch := list(islice(stream, _BATCH)):
            with torch.inference_mode(False):  # Lightning validates in that mode, and what is moved there stays in it
                network = self.network.to(self.device)
            mean, std = (torch.tensor(network.pretrained_cfg[key], device=self.device) for key in ("mean", "std"))
            pixels = (torch.from_numpy(np.stack(batch)).to(self.device) / 255 - mean) / std
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                rows.append(network(pixels.permute(0, 3, 1, 2)).cpu().numpy())
        return np.concatenate(rows) if rows else np.zeros((0, 0), np.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "network"}
