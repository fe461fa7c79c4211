"""A text encoder with a linear classifier, and its calibration."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sarcasm_suite.affect.batches import LabelBatch


class AffectNetwork(nn.Module):
    """Classifies the first token's vector beside the mean of the last turn's. ``temperature`` calibrates it."""

    temperature: Tensor

    def __init__(self, encoder: Any, classes: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * encoder.config.hidden_size, classes)
        self.register_buffer("temperature", torch.tensor(1.0))

    def forward(self, batch: LabelBatch) -> Tensor:
        """[batch, class] logits, before the temperature."""
        hidden = self.encoder(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state
        turn = (hidden * batch.focus[..., None]).sum(1) / batch.focus.sum(1, keepdim=True).clamp_min(1)
        return self.output(self.dropout(torch.cat([hidden[:, 0], turn], dim=1))).float()


def best_temperature(logits: Tensor, labels: Tensor) -> float:
    """The temperature with the lowest log loss.

    The labels are smoothed by one example's worth, so that a small set with no mistakes doesn't ask for certainty.
    """
    temperatures = torch.logspace(-1, 1.3, 116)
    losses = [F.cross_entropy(logits / each, labels, label_smoothing=1 / (len(labels) + 1)) for each in temperatures]
    return float(temperatures[torch.stack(losses).argmin()])
