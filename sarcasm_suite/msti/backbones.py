"""Networks that turn a picture into feature maps at strides 8, 16 and 32."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModel
from transformers.utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from sarcasm_suite._utils.hub import timm_model
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn import pretrained as transformer

STRIDES = (8, 16, 32)

_DINOV2_TYPES = ("dinov2", "dinov2_with_registers")
_MEMORY_BYTES = 2 * 2**30


def is_transformer(name: str) -> bool:
    """A hub name or a folder. timm's own names have no slash."""
    return ":" not in name and ("/" in name or os.sep in name)


def describe_dinov2(name: str) -> JsonObject:
    config = transformer.describe_config(name)
    if config["model_type"] not in _DINOV2_TYPES:
        raise SarcasmError(
            f"{name} is a {config['model_type']}. The backbone must be a DINOv2, such as facebook/dinov2-small, "
            "or a timm model's own name, such as resnet18.a1_in1k."
        )
    return {"config": config}


class Backbone(nn.Module, ABC):
    """Takes uint8 pixels. ``channels`` is the depth of each of the three maps."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, channels: list[int], mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.model, self.channels, self.frozen = model, channels, False
        self._memory: dict[bytes, list[Tensor]] | None = None
        for name, values in (("mean", mean), ("std", std)):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1))

    def freeze(self) -> Self:
        """Keep the weights as they are, and BatchNorm's statistics too."""
        self.frozen = True
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def remember(self, wanted: bool) -> None:
        """Have a frozen backbone keep each picture's features, up to 2 GB, or forget them."""
        self._memory = {} if wanted and self.frozen else None

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self._maps(self._compute(pixels) if self._memory is None else self._recall(pixels, self._memory))

    def _compute(self, pixels: Tensor) -> list[Tensor]:
        return self._features(((pixels - self.mean) / self.std).contiguous(memory_format=torch.channels_last))

    def _recall(self, pixels: Tensor, memory: dict[bytes, list[Tensor]]) -> list[Tensor]:
        keys = [hashlib.sha256(picture.tobytes()).digest() for picture in pixels.cpu().numpy()]
        found = {key: memory[key] for key in keys if key in memory}
        if new := [row for row, key in enumerate(keys) if key not in found]:
            for row, *features in zip(new, *self._compute(pixels[new]), strict=True):
                found[keys[row]] = [each.to("cpu", copy=True) for each in features]
                if (len(memory) + 1) * sum(each.nbytes for each in features) <= _MEMORY_BYTES:
                    memory[keys[row]] = found[keys[row]]
        stacks = (torch.stack(own) for own in zip(*(found[key] for key in keys), strict=True))
        return [each.to(pixels.device, memory_format=torch.channels_last) for each in stacks]

    @abstractmethod
    def _features(self, pictures: Tensor) -> list[Tensor]: ...

    def _maps(self, features: list[Tensor]) -> list[Tensor]:
        return features


class TimmBackbone(Backbone):
    def __init__(self, name: str, pretrained: bool, image_size: int) -> None:
        probe = timm_model(name, False, features_only=True)
        info, sized = (
            probe.feature_info,
            {"img_size": image_size} if probe.pretrained_cfg.get("fixed_input_size") else {},
        )
        last_at = {stride: index for index, stride in zip(info.out_indices, info.reduction(), strict=True)}
        if not last_at.keys() >= set(STRIDES):
            raise SarcasmError(f"{name} has feature maps at strides {info.reduction()}, and MSTI needs 8, 16 and 32.")
        model = timm_model(name, pretrained, features_only=True, out_indices=[last_at[s] for s in STRIDES], **sized)
        super().__init__(model, model.feature_info.channels(), *(model.pretrained_cfg[key] for key in ("mean", "std")))

    def _features(self, pictures: Tensor) -> list[Tensor]:
        maps = self.model(pictures)
        channels_come_last = getattr(self.model, "output_fmt", None) == "NHWC"
        return [each.permute(0, 3, 1, 2) for each in maps] if channels_come_last else maps


class DINOv2(Backbone):
    """A vision Transformer has one grid of patches, which is set at stride 16 and resampled to the other two.

    The fine map comes from three quarters of the way up, and the others from the last layer.
    """

    def __init__(self, description: JsonObject, weights_from: str | None) -> None:
        # Not AutoBackbone, which asks the hub about a name even when its files are cached.
        model = transformer.build(AutoModel, description, weights_from)
        super().__init__(model, [model.config.hidden_size] * 3, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)

    def _features(self, pictures: Tensor) -> list[Tensor]:
        side = pictures.shape[-1] // STRIDES[1]
        pictures = F.interpolate(pictures, side * self.model.config.patch_size, mode="bilinear")
        layers = self.model(pictures, output_hidden_states=True).hidden_states
        return [
            self.model.layernorm(hidden[:, -side * side :]).mT.unflatten(2, (side, side))
            for hidden in (layers[3 * (len(layers) - 1) // 4], layers[-1])
        ]

    def _maps(self, features: list[Tensor]) -> list[Tensor]:
        early, last = features
        return [F.interpolate(early, scale_factor=2.0), last, F.avg_pool2d(last, 2)]
