"""Frames of video features: from a timm model or a DINOv2, which see single frames, or a 3D network of torchvision."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import cast

import numpy as np
import torch

from sarcasm_suite._utils.hub import fetching, timm_model
from sarcasm_suite.features.encoders import Encoder

_BATCH = 16  # frames at a time, which is also what a 3D network sees at once, as in the MOSES paper
_MOVING = ("r3d_18", "mc3_18", "r2plus1d_18")
_KINETICS = (0.43216, 0.394666, 0.37645), (0.22803, 0.22145, 0.216989)
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class FrameEncoder(Encoder):
    """Describes each frame, or for a 3D network each run of 16 frames, by one vector."""

    FILE, TYPES = "video_encoder.safetensors", ("dinov2", "dinov2_with_registers")

    @property
    def name(self) -> str:
        return self.settings.video_encoder

    @property
    def fps(self) -> float:
        """The frames that it needs for each second."""
        return self.settings.video_fps * (_BATCH if self.name in _MOVING else 1)

    def _build(self, pretrained: bool) -> torch.nn.Module:
        pretrained &= self.settings.video_pretrained
        if self.name in _MOVING:
            from torchvision.models import get_model

            with fetching(self.name):
                network = get_model(self.name, weights="DEFAULT" if pretrained else None)
            network.fc = torch.nn.Identity()
            return network
        return self._transformer(pretrained) if self.config else timm_model(self.name, pretrained, num_classes=0)

    def __call__(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """Return [frame, feature] for [size, size, 3] RGB frames."""
        stream, rows = iter(frames), []
        while batch := list(islice(stream, _BATCH)):
            rows.append(self._describe(torch.from_numpy(np.stack(batch)) / 255).cpu().numpy())
        return np.concatenate(rows) if rows else np.zeros((0, 0), np.float32)

    def _describe(self, pixels: torch.Tensor) -> torch.Tensor:
        def scaled(mean: Sequence[float], std: Sequence[float]) -> torch.Tensor:
            return ((pixels - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2)

        if self.name in _MOVING:
            return self._run(scaled(*_KINETICS).transpose(0, 1)[None])
        if self.config:
            return self._run(scaled(*_IMAGENET)).pooler_output
        timm_config = cast(dict[str, Sequence[float]], self.network.pretrained_cfg)
        return self._run(scaled(timm_config["mean"], timm_config["std"]))
