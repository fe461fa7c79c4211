"""The two taggers. Each gives emissions, a loss and valid BIO tags; the last two in float32."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchcrf import CRF

from sarcasm_suite.msti.words import BEGIN, INSIDE, OUTSIDE

_TAGS = 3
_IMPOSSIBLE = -1e9
_OUTSIDE_PRIOR = 3.5  # about 1 word in 17 starts out as a target


def _emissions(width: int) -> nn.Linear:
    """Starts by saying O. Left to learn that, a large encoder does it by giving every word the same vector."""
    layer = nn.Linear(width, _TAGS)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    nn.init.constant_(layer.bias[OUTSIDE], _OUTSIDE_PRIOR)
    return layer


class BioCRF(CRF):
    """A CRF in which I can't open a text or follow O, in the loss and in decoding alike."""

    def __init__(self) -> None:
        super().__init__(_TAGS, batch_first=True)
        with torch.no_grad():  # too low for training to raise, and they get no gradient
            self.start_transitions[INSIDE] = _IMPOSSIBLE
            self.transitions[OUTSIDE, INSIDE] = _IMPOSSIBLE

    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Each tag's probability at each word, by the forward-backward algorithm: [batch, word, tag]."""
        words = emissions.shape[1]
        forward, backward = [self.start_transitions + emissions[:, 0]], [self.end_transitions.expand(len(mask), -1)]
        for step in range(1, words):
            forward.append((forward[-1][:, :, None] + self.transitions).logsumexp(1) + emissions[:, step])
            onward = (self.transitions + (emissions[:, words - step] + backward[-1])[:, None]).logsumexp(2)
            backward.append(torch.where(mask[:, words - step, None], onward, backward[-1]))
        return (torch.stack(forward, 1) + torch.stack(backward[::-1], 1)).softmax(-1)


class BiLSTMCRF(nn.Module):
    """The paper's tagger (section 3.6): a BiLSTM under a conditional random field.

    Args:
        width: The features of a word.
        hidden: The LSTM's size in each direction.
        layers: Its depth. With 0, the CRF reads the words themselves.
        dropout: The dropout between its layers and after them.
    """

    def __init__(self, width: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        between = dropout if layers > 1 else 0.0
        self.lstm = nn.LSTM(width, hidden, layers, dropout=between, bidirectional=True) if layers else None
        self.dropout = nn.Dropout(dropout)
        self.output = _emissions(2 * hidden if layers else width)
        self.crf = BioCRF()

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """[batch, word, width] to [batch, word, tag] emissions."""
        with torch.autocast(words.device.type, enabled=False):
            hidden = words.float()
            if self.lstm is not None:
                packed = pack_padded_sequence(hidden, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
                hidden, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True, total_length=words.shape[1])
            return self.output(self.dropout(hidden))

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood (equation 4), averaged over the batch."""
        return -self.crf(emissions, tags, mask, reduction="mean")

    def decode(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        return self.crf.decode(emissions, mask)

    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        return self.crf.marginals(emissions, mask)


class LinearTagger(nn.Module):
    """The paper's BERT baseline: a softmax for each word.

    Args:
        width: The features of a word.
        dropout: The dropout before the output layer.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.output = _emissions(width)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        return self.output(self.dropout(words)).float()

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        return F.cross_entropy(emissions[mask], tags[mask], reduction="sum") / len(mask)

    def decode(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        tags = emissions.argmax(-1)
        tags[(tags == INSIDE) & (F.pad(tags, (1, -1), value=OUTSIDE) == OUTSIDE)] = BEGIN
        return [row[real].tolist() for row, real in zip(tags, mask, strict=True)]

    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        return emissions.softmax(-1)
