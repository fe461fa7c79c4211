"""Fusing audio, video and pronunciation into the input of one layer of a stock transformer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple, Protocol

from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.nn.blocks import GIF, ModalityEncoder, Standardise, align
from sarcasm_suite.nn.fusions import Modality
from sarcasm_suite.nn.pretrained import layer_stack
from sarcasm_suite.nn.signals import Clips, Spoken

_FUSE: ContextVar[Callable[[Tensor], Tensor]] = ContextVar("fuse")  # for the batch that this thread is encoding


def _fusing(_layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return _FUSE.get(lambda text: text)(inputs[0]), *inputs[1:]


class Signalled(Protocol):
    """A batch whose other signals can be fused into its text."""

    @property
    def mask(self) -> Tensor: ...

    @property
    def clips(self) -> Mapping[str, Clips] | None: ...

    @property
    def spoken(self) -> Spoken | None: ...


class Plan(NamedTuple):
    """What is fused, where, and by what."""

    layer: int
    feature_widths: Mapping[str, int]
    make_encoder: Callable[[str, int], ModalityEncoder]
    make_fusion: Callable[[int, dict[str, int]], nn.Module]


class Pronunciation(nn.Module):
    """Projects pronunciation vectors to the text's width, and fuses them in through GIF."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(features, width)
        self.gif = GIF(width)

    def forward(self, text: Tensor, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.gif(text, self.project(vectors), mask)


class FusingNetwork(nn.Module):
    """Has weights only for the modalities of its plan."""

    def attach(self, encoder: PreTrainedModel, width: int, plan: Plan, rescale: bool = False) -> None:
        """``rescale`` fuses at a size of 1, for a network such as T5 whose vectors grow into the thousands."""
        widths, self.rescale = plan.feature_widths, rescale
        if widths:
            layer_stack(encoder)[plan.layer].register_forward_pre_hook(_fusing)
        encoders = {name: plan.make_encoder(name, own) for name, own in widths.items() if name != "pronunciation"}
        self.standardise = nn.ModuleDict({name: Standardise(own) for name, own in widths.items()})
        self.encoders = nn.ModuleDict(encoders)
        self.fusion = plan.make_fusion(width, {name: own.width for name, own in encoders.items()}) if encoders else None
        spoken = widths.get("pronunciation")
        self.pronunciation = Pronunciation(spoken, width) if spoken else None

    @contextmanager
    def fusing(self, batch: Signalled) -> Iterator[None]:
        """Within it, the encoder fuses this batch's signals."""
        token = _FUSE.set(partial(self._at_scale, batch=batch))
        try:
            yield
        finally:
            _FUSE.reset(token)

    def _at_scale(self, text: Tensor, batch: Signalled) -> Tensor:
        if text.shape[:2] != batch.mask.shape:
            remedy = f"Set {argument('model.modalities', [])}."
            raise SarcasmError(f"This network's layers don't take a vector for each token. {remedy}")
        if not self.rescale:
            return self._fuse(text, batch)
        size = text.detach().square().mean(-1, keepdim=True).sqrt().clamp_min(1e-6)
        return self._fuse(text / size, batch) * size

    def _fuse(self, text: Tensor, batch: Signalled) -> Tensor:
        if self.pronunciation is not None and batch.spoken is not None:
            text = self.pronunciation(text, self.standardise["pronunciation"](batch.spoken.vectors), batch.spoken.mask)
        if self.fusion is None or not batch.clips:
            return text
        modalities = {name: self._modality(name, clips, batch.mask) for name, clips in batch.clips.items()}
        return self.fusion(text, batch.mask, modalities)

    def _modality(self, name: str, clips: Clips, mask: Tensor) -> Modality:
        encoded = self.encoders[name](self.standardise[name](clips.frames), clips.mask)
        aligned = align(encoded, clips.mask, mask[clips.rows])
        values = aligned.new_zeros(len(mask), *aligned.shape[1:]).index_copy(0, clips.rows, aligned)
        return Modality(values, mask.new_zeros(len(mask)).index_fill(0, clips.rows, True))
