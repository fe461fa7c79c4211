"""A decoder-only language model, which reads the dialogue and goes on with its meaning. It takes text alone."""

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, PreTrainedModel

from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch
from sarcasm_suite.moses.decoding import Search, candidates


class DecoderOnlyNetwork(nn.Module):
    """A batch's ``ids`` are whole prompts, which end in the cue for the meaning."""

    def __init__(self, language_model: PreTrainedModel) -> None:
        super().__init__()
        self.language_model = language_model

    def forward(self, batch: DialogueBatch) -> Tensor:
        """Return logits for the explanations' tokens only: [labelled token, vocabulary]."""
        assert batch.labels is not None
        prompts = [ids[mask] for ids, mask in zip(batch.ids, batch.mask, strict=True)]
        explanations = [labels[labels != NO_LABEL] for labels in batch.labels]
        rows = [torch.cat([prompt, own[:-1]]) for prompt, own in zip(prompts, explanations, strict=True)]
        # Padding follows the text, where causal attention can't see it, so it needs no mask.
        hidden = self.language_model.base_model(pad_sequence(rows, batch_first=True), use_cache=False).last_hidden_state
        before_labels = [hidden[number, len(prompts[number]) - 1 : len(row)] for number, row in enumerate(rows)]
        return _logits(self.language_model, torch.cat(before_labels))

    def write(self, batch: DialogueBatch, search: Search) -> list[list[list[int]]]:
        """Return, for each dialogue, its samples or its best beam."""
        return candidates(_Step(self.language_model, batch), [], search)


def _logits(model: PreTrainedModel, hidden: Tensor) -> Tensor:
    """The output layer isn't called as a module, which keeps it out of int8 training: its gradient needs floats."""
    output = model.get_output_embeddings()
    return F.linear(hidden, output.weight, output.bias)


class _Step:
    """A ``decoding.Step``. Its ``sequences`` leave the prompt out, so an explanation may repeat its words."""

    def __init__(self, model: PreTrainedModel, batch: DialogueBatch) -> None:
        self.model, self.end = model, model.config.eos_token_id
        prompts = [ids[mask] for ids, mask in zip(batch.ids, batch.mask, strict=True)]
        self.prompts = pad_sequence(prompts, batch_first=True, padding_side="left")
        self.mask = batch.mask.flip(1).long()
        self.owners = torch.arange(len(prompts), device=self.mask.device)
        self.sequences = self.prompts[:, :0]
        self.cache = DynamicCache(config=model.config)

    def start(self, prompt: Sequence[int]) -> Tensor:
        return self._read(self.prompts)

    def __call__(self, parents: Tensor, tokens: Tensor) -> Tensor:
        self.owners = self.owners[parents]
        self.sequences = torch.column_stack([self.sequences[parents], tokens])
        self.mask = F.pad(self.mask[parents], (0, 1), value=1)
        self.cache.reorder_cache(cast(torch.LongTensor, parents))
        return self._read(tokens[:, None])

    def _read(self, ids: Tensor) -> Tensor:
        """Add tokens to the cache, and return the log-probabilities of the next one."""
        positions = (self.mask.cumsum(1) - 1).clamp_min(0)[:, -ids.shape[1] :]
        output = self.model.base_model(
            ids, attention_mask=self.mask, position_ids=positions, cache=self.cache, use_cache=True
        )
        return _logits(self.model, output.last_hidden_state[:, -1]).float().log_softmax(-1)
