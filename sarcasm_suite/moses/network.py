"""A stock BART with fusion on the input of one encoder layer."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sarcasm_suite.moses.batches import NO_LABEL, Clips, DialogueBatch
from sarcasm_suite.moses.fusion import Modality
from sarcasm_suite.nn.blocks import GIF, ModalityEncoder, Standardise, align

_FUSE: ContextVar[Callable[[Tensor], Tensor]] = ContextVar("fuse")  # for the batch that this thread is encoding


def _fusing(_layer: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return _FUSE.get(lambda text: text)(inputs[0]), *inputs[1:]


class Pronunciation(nn.Module):
    """Projects pronunciation vectors to the text's width, and fuses them in through GIF."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(features, width)
        self.gif = GIF(width)

    def forward(self, text: Tensor, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.gif(text, self.project(vectors), mask)


class MOSESNetwork(nn.Module):
    """Has weights only for the modalities in ``feature_widths``.

    ``prompt`` is the tokens that every explanation starts from.
    """

    def __init__(
        self,
        bart: Any,
        prompt: Sequence[int],
        fusion_layer: int,
        feature_widths: Mapping[str, int],
        make_encoder: Callable[[str, int], ModalityEncoder],
        make_fusion: Callable[[int, dict[str, int]], nn.Module],
    ) -> None:
        super().__init__()
        self.bart, self.prompt = bart, list(prompt)
        bart.get_encoder().layers[fusion_layer].register_forward_pre_hook(_fusing)
        width = bart.config.d_model
        encoders = {name: make_encoder(name, own) for name, own in feature_widths.items() if name != "pronunciation"}
        self.standardise = nn.ModuleDict({name: Standardise(own) for name, own in feature_widths.items()})
        self.encoders = nn.ModuleDict(encoders)
        self.fusion = make_fusion(width, {name: each.width for name, each in encoders.items()}) if encoders else None
        spoken = feature_widths.get("pronunciation")
        self.pronunciation = Pronunciation(spoken, width) if spoken else None

    def encode(self, batch: DialogueBatch) -> Tensor:
        """The fused encoding, [batch, token, width]."""
        token = _FUSE.set(partial(self._fuse, batch=batch))
        try:
            return self.bart.get_encoder()(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state
        finally:
            _FUSE.reset(token)

    def forward(self, batch: DialogueBatch) -> Tensor:
        """Logits for the explanations' real tokens only: [labelled token, vocabulary]."""
        assert batch.labels is not None
        labelled = batch.labels != NO_LABEL
        prompt = batch.labels.new_tensor(self.prompt).expand(len(labelled), -1)
        previous = torch.cat([prompt, batch.labels.masked_fill(~labelled, self.bart.config.pad_token_id)[:, :-1]], 1)
        hidden = self.bart.get_decoder()(
            input_ids=previous,
            encoder_hidden_states=self.encode(batch),
            encoder_attention_mask=batch.mask,
            use_cache=False,
        ).last_hidden_state[:, len(self.prompt) - 1 :]
        return F.linear(hidden[labelled], self.bart.lm_head.weight, self.bart.final_logits_bias[0])

    def _fuse(self, text: Tensor, batch: DialogueBatch) -> Tensor:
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
