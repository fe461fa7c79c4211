"""A text encoder with a linear classifier."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.affect.batches import LabelBatch
from sarcasm_suite.nn.fusing import FusingNetwork, Plan

_ENCODED: ContextVar[dict[Hashable, Tensor] | None] = ContextVar("encoded", default=None)


@contextmanager
def encoding_once() -> Iterator[None]:
    """Within it, classifiers that share an encoder run it once for a batch that several of them read."""
    token = _ENCODED.set({})
    try:
        yield
    finally:
        _ENCODED.reset(token)


class AffectNetwork(FusingNetwork):
    """Classifies the first token's vector beside the mean of the last turn's, and who speaks if it knows ``speakers``.

    ``temperature`` and ``class_bias`` are its calibration, and are stored with the weights.
    """

    temperature: Tensor
    class_bias: Tensor

    def __init__(self, encoder: PreTrainedModel, classes: int, dropout: float, plan: Plan, speakers: int = 0) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * encoder.config.hidden_size + speakers, classes)
        self.register_buffer("temperature", torch.tensor(1.0))
        self.register_buffer("class_bias", torch.zeros(classes))
        self.attach(encoder, encoder.config.hidden_size, plan)

    def forward(self, batch: LabelBatch) -> Tensor:
        """[batch, class] logits, before calibration."""
        return self.output(self.dropout(self.summary(batch))).float()

    def summary(self, batch: LabelBatch) -> Tensor:
        """[batch, 2 × width + speakers]: what the output layer reads."""
        encoded = _ENCODED.get()
        if encoded is None or batch.clips or batch.spoken:
            vectors = self._encode(batch)
        else:
            tokens = tuple(each.cpu().numpy().tobytes() for each in (batch.ids, batch.mask, batch.focus))
            key = (self.encoder, batch.ids.shape, tokens)
            if key not in encoded:
                encoded[key] = self._encode(batch)
            vectors = encoded[key]
        return vectors if batch.speaker is None else torch.cat([vectors, batch.speaker], dim=1)

    def _encode(self, batch: LabelBatch) -> Tensor:
        with self.fusing(batch):
            hidden = self.encoder(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state
        turn = (hidden * batch.focus[..., None]).sum(1) / batch.focus.sum(1, keepdim=True).clamp_min(1)
        return torch.cat([hidden[:, 0], turn], dim=1)
