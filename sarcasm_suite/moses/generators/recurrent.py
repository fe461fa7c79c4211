"""The MOSES paper's two recurrent baselines: an LSTM with attention, and a pointer-generator (See et al., 2017)."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch
from sarcasm_suite.moses.decoding import Search, candidates

_DROPOUT = 0.3


class RecurrentNetwork(nn.Module):
    """A BiLSTM encoder and an LSTM decoder with Luong's attention. They share their embeddings with the output.

    With ``copies``, the next token is p_gen × the vocabulary's distribution + (1 − p_gen) × the attention on its places
    in the dialogue (See et al., equation 9). There is no coverage loss; the search forbids repeats.
    """

    def __init__(self, vocabulary: int, width: int, end: int, copies: bool) -> None:
        super().__init__()
        self.end, self.prompt, half = end, [end], width // 2
        self.embed, self.dropout = nn.Embedding(vocabulary, width), nn.Dropout(_DROPOUT)
        self.reader = nn.LSTM(width, half, batch_first=True, bidirectional=True)
        self.writer = nn.LSTM(width, 2 * half, batch_first=True)
        self.query, self.combine = nn.Linear(2 * half, 2 * half, bias=False), nn.Linear(4 * half, width)
        self.bias = nn.Parameter(torch.zeros(vocabulary))
        self.switch = nn.Linear(4 * half + width, 1) if copies else None

    def forward(self, batch: DialogueBatch) -> Tensor:
        """Log-probabilities for the explanations' real tokens only: [labelled token, vocabulary]."""
        assert batch.labels is not None
        previous = F.pad(batch.labels.clamp_min(0)[:, :-1], (1, 0), value=self.end)
        encoded, state = self.encode(batch)
        return self.decode(previous, state, encoded, batch.ids, batch.mask, batch.labels != NO_LABEL)[0]

    def write(self, batch: DialogueBatch, search: Search) -> list[list[list[int]]]:
        return candidates(_Step(self, batch), self.prompt, search)

    def encode(self, batch: DialogueBatch) -> tuple[Tensor, list[Tensor]]:
        words, lengths = self.dropout(self.embed(batch.ids)), batch.mask.sum(1).cpu()
        with torch.autocast(words.device.type, enabled=False):
            packed, last = self.reader(pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False))
        return pad_packed_sequence(packed, batch_first=True)[0], [torch.cat(list(each), 1)[None] for each in last]

    def decode(
        self, previous: Tensor, state: Sequence[Tensor], encoded: Tensor, ids: Tensor, mask: Tensor, wanted: Tensor
    ) -> tuple[Tensor, Sequence[Tensor]]:
        words = self.dropout(self.embed(previous))
        with torch.autocast(words.device.type, enabled=False):
            hidden, state = self.writer(words, tuple(state))
        attention = (self.query(hidden) @ encoded.mT).float().masked_fill(~mask[:, None], -math.inf).softmax(-1)
        both = torch.cat([hidden, attention @ encoded], dim=2)[wanted]
        output = self.dropout(self.combine(both).tanh()) / math.sqrt(self.embed.embedding_dim)  # embeddings start at 1
        logits = F.linear(output, self.embed.weight, self.bias).float()
        if self.switch is None:
            return logits.log_softmax(1), state
        generating = self.switch(torch.cat([both, words[wanted]], dim=1)).float().sigmoid()
        places = ids[wanted.nonzero()[:, 0]]
        chances = (generating * logits.softmax(1)).scatter_add(1, places, (1 - generating) * attention[wanted])
        return chances.clamp_min(1e-12).log(), state


class _Step:
    def __init__(self, network: RecurrentNetwork, batch: DialogueBatch) -> None:
        self.network, self.batch, self.end = network, batch, network.end
        self.state: Sequence[Tensor]
        self.encoded, self.state = network.encode(batch)
        self.owners = torch.arange(len(batch.ids), device=batch.ids.device)
        self.sequences = batch.ids[:, :0]

    def start(self, prompt: Sequence[int]) -> Tensor:
        return self(self.owners, torch.full_like(self.owners, prompt[0]))

    def __call__(self, parents: Tensor, tokens: Tensor) -> Tensor:
        self.sequences, self.owners = torch.column_stack([self.sequences[parents], tokens]), self.owners[parents]
        encoded, ids, mask = (each[self.owners] for each in (self.encoded, self.batch.ids, self.batch.mask))
        state = [each[:, parents] for each in self.state]
        log_chances, self.state = self.network.decode(tokens[:, None], state, encoded, ids, mask, mask[:, :1])
        return log_chances
