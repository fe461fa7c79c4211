"""One step of BART's decoder for many hypotheses, from its own weights.

Stock ``generate()`` gives every beam its own copy of the dialogue's keys and values, copies them again at every
step, and decodes finished dialogues until the whole batch is done. Here a dialogue's hypotheses share one copy, and
only those that are continued cost anything.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel

FAMILIES = {"bart": False, "mbart": True}  # model type: whether its layers normalise first


class DecoderStep:
    """Holds one row for each hypothesis, in the order of the dialogues. ``owners`` is each row's dialogue."""

    def __init__(self, bart: PreTrainedModel, encoded: Tensor, mask: Tensor) -> None:
        self.bart, self.decoder = bart, bart.get_decoder()
        self.heads, self.norm_first = bart.config.decoder_attention_heads, FAMILIES[bart.config.model_type]
        self.owners = self.live = torch.arange(len(mask), device=mask.device)
        self.mask, self.end = mask[:, None, None], bart.config.eos_token_id
        self.source = [  # keys and values: [live dialogue, head, token, ·]
            [self._split(projection(encoded)) for projection in (attention.k_proj, attention.v_proj)]
            for attention in (layer.encoder_attn for layer in self.decoder.layers)
        ]
        self.past: list[list[Tensor]] = [[] for _ in self.decoder.layers]  # [row, head, token, ·]
        self.sequences = mask.new_zeros((len(mask), 0), dtype=torch.long)  # [row, token]

    def start(self, prompt: Sequence[int]) -> Tensor:
        """Log-probabilities, [dialogue, vocabulary], of the token after the prompt."""
        for token in prompt:
            hidden = self._advance(self.live, torch.full_like(self.live, token))
        return self._predict(hidden)

    def __call__(self, parents: Tensor, tokens: Tensor) -> Tensor:
        """Continue the rows ``parents`` by ``tokens``, and forget the rest. Returns [row, vocabulary]."""
        return self._predict(self._advance(parents, tokens))

    def _predict(self, hidden: Tensor) -> Tensor:
        logits = self.bart.lm_head(hidden).float().add_(self.bart.final_logits_bias)
        return torch.log_softmax(logits, -1, out=logits)  # fresh memory of this size costs more than the arithmetic

    def _advance(self, parents: Tensor, tokens: Tensor) -> Tensor:
        decoder = self.decoder
        place = decoder.embed_positions.weight[self.sequences.shape[1] + decoder.embed_positions.offset]
        self.sequences, self.owners = torch.column_stack([self.sequences[parents], tokens]), self.owners[parents]
        filled = self._regroup()
        hidden = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + place)  # [row, width]
        for layer, past, (keys, values) in zip(decoder.layers, self.past, self.source, strict=True):
            own, cross = layer.self_attn, layer.encoder_attn

            x = self._before(layer.self_attn_layer_norm, hidden)[:, None]
            query, *new = (self._split(projection(x)) for projection in (own.q_proj, own.k_proj, own.v_proj))
            past[:] = [_extend(old, parents, now) for old, now in zip(past, new, strict=True)] if past else new
            attended = F.scaled_dot_product_attention(query, past[0], past[1]).reshape(hidden.shape)
            hidden = self._after(layer.self_attn_layer_norm, hidden + own.out_proj(attended))

            # A dialogue's hypotheses are queries to the same keys, like the positions of one sequence.
            query = cross.q_proj(self._before(layer.encoder_attn_layer_norm, hidden))
            query = self._split(query.new_zeros(*filled.shape, query.shape[1]).index_put_((filled,), query))
            attended = F.scaled_dot_product_attention(query, keys, values, self.mask).transpose(1, 2)[filled].flatten(1)
            hidden = self._after(layer.encoder_attn_layer_norm, hidden + cross.out_proj(attended))

            inner = layer.activation_fn(layer.fc1(self._before(layer.final_layer_norm, hidden)))
            hidden = self._after(layer.final_layer_norm, hidden + layer.fc2(inner))
        return decoder.layer_norm(hidden) if self.norm_first else hidden

    def _regroup(self) -> Tensor:
        """A [live dialogue, place] mask of the rows. Copying keys is slow, so finished dialogues go a few at a time."""
        counts = (self.live[:, None] == self.owners).sum(1)
        if (kept := counts > 0).sum() <= 0.75 * len(counts):
            self.live, self.mask, counts = self.live[kept], self.mask[kept], counts[kept]
            self.source = [[tensor[kept] for tensor in pair] for pair in self.source]
        return torch.arange(int(counts.max()), device=counts.device) < counts[:, None]

    def _split(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()

    def _before(self, norm: nn.Module, hidden: Tensor) -> Tensor:
        return norm(hidden) if self.norm_first else hidden

    def _after(self, norm: nn.Module, hidden: Tensor) -> Tensor:
        return hidden if self.norm_first else norm(hidden)


def _extend(past: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    return torch.cat([past.index_select(0, parents), new], dim=2)
