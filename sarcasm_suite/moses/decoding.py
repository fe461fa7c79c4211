"""transformers' own beam search, over a leaner decoder step.

Stock ``generate()`` gives every beam its own copy of the dialogue's keys and values, copies them again at every
step, and decodes finished dialogues until the whole batch is done. Here the beams share one copy, and finished
dialogues drop out. The search itself, and so the text, is unchanged.
"""

import copy
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import GenerationConfig
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from sarcasm_suite.training.linear import FastLinears

FAMILIES = {"bart": False, "mbart": True}  # model type: whether its layers normalise first


@dataclass(frozen=True)
class Search:
    """How explanations are searched for."""

    beams: int
    max_tokens: int
    no_repeat_ngram: int
    length_penalty: float

    def config(self, bart: Any, prompt: list[int], candidates: int = 1) -> GenerationConfig:
        beam_options = {"length_penalty": self.length_penalty, "early_stopping": True} if self.beams > 1 else {}
        return GenerationConfig(
            num_beams=self.beams,
            num_return_sequences=candidates,
            max_new_tokens=self.max_tokens,
            min_new_tokens=1,
            no_repeat_ngram_size=self.no_repeat_ngram,
            decoder_start_token_id=prompt[0],
            eos_token_id=bart.config.eos_token_id,
            pad_token_id=bart.config.pad_token_id,
            **beam_options,
        )


def generate(
    bart: Any, encoded: Tensor, mask: Tensor, prompt: list[int], config: GenerationConfig, linears: FastLinears
) -> Tensor:
    """[batch × candidates, token] ids, starting with the prompt."""
    step = _Step(bart, encoded, mask, config.num_beams or 1, linears)
    host = copy.copy(bart)  # shares the weights, and takes the overrides below
    host.generation_config = config = copy.deepcopy(config)
    config.use_cache = False  # the step keeps its own

    def forward(decoder_input_ids: Tensor, encoder_outputs: Any = None, **_: Any) -> Seq2SeqLMOutput:
        logits: Any = step(decoder_input_ids)[:, None]
        return Seq2SeqLMOutput(logits=logits)

    def watch(*args: Any, **state: Any) -> Any:
        """Reads which dialogues are finished. If transformers stops calling this, none drop out early."""
        improvable = bart._check_early_stop_heuristic(*args, **state)
        step.keep(improvable[:, 0] & ~state["is_sent_finished"].all(1))
        return improvable

    host.forward, host._check_early_stop_heuristic = forward, watch
    unused: Any = encoded[:, :1]  # generate() would repeat the whole encoding for every beam
    return host.generate(
        encoder_outputs=BaseModelOutput(unused),
        decoder_input_ids=mask.new_tensor(prompt, dtype=torch.long).repeat(len(mask), 1),
        generation_config=config,
    )


class _Step:
    """Logits for the next token of every beam, from the decoder's own weights."""

    def __init__(self, bart: Any, encoded: Tensor, mask: Tensor, beams: int, linears: FastLinears) -> None:
        self.bart, self.decoder, self.beams, self.linear = bart, bart.get_decoder(), beams, linears
        self.heads, self.norm_first = bart.config.decoder_attention_heads, FAMILIES[bart.config.model_type]
        self.live = torch.arange(len(mask), device=mask.device)  # the dialogues that are still being decoded
        self.mask = mask[:, None, None]
        self.source = [  # keys and values: [dialogue, head, token, ·]
            [self._split(linears(projection, encoded)) for projection in (attention.k_proj, attention.v_proj)]
            for attention in (layer.encoder_attn for layer in self.decoder.layers)
        ]
        self.past: list[list[Tensor]] = [[] for _ in self.decoder.layers]  # [dialogue × beam, head, token, ·]
        self.rows = torch.arange(len(mask) * beams, device=mask.device).view(-1, beams)  # each beam's row in past
        self.seen = mask.new_zeros((len(mask), beams, 0), dtype=torch.long)
        self.logits = encoded.new_zeros(len(mask), beams, bart.lm_head.out_features, dtype=torch.float32)

    def keep(self, unfinished: Tensor) -> None:
        kept = unfinished[self.live]
        if not kept.all():
            self.live, self.mask, self.rows, self.seen = (t[kept] for t in (self.live, self.mask, self.rows, self.seen))
            self.source = [[tensor[kept] for tensor in pair] for pair in self.source]

    def __call__(self, sequences: Tensor) -> Tensor:
        sequences = sequences.view(-1, self.beams, sequences.shape[1])[self.live]
        for position in range(self.seen.shape[2], sequences.shape[2]):
            # A beam continues whichever earlier beam has its prefix.
            continues = (sequences[:, :, None, :position] == self.seen[:, None]).all(-1)
            parents = self.rows.gather(1, continues.byte().argmax(-1)).flatten()
            hidden = self._advance(sequences[:, :, position], position, parents)
            self.rows = torch.arange(len(parents), device=parents.device).view(-1, self.beams)
            self.seen = sequences[:, :, : position + 1].clone()
        self.logits[self.live] = self.linear(self.bart.lm_head, hidden) + self.bart.final_logits_bias
        return self.logits.flatten(0, 1)

    def _advance(self, tokens: Tensor, position: int, parents: Tensor) -> Tensor:
        decoder, linear = self.decoder, self.linear
        place = decoder.embed_positions.weight[position + decoder.embed_positions.offset]
        hidden = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + place)  # [dialogue, beam, width]
        for layer, past, source in zip(decoder.layers, self.past, self.source, strict=True):
            own, cross = layer.self_attn, layer.encoder_attn

            x = self._before(layer.self_attn_layer_norm, hidden).flatten(0, 1)[:, None]
            query, *new = (self._split(linear(projection, x)) for projection in (own.q_proj, own.k_proj, own.v_proj))
            past[:] = [_extend(old, parents, now) for old, now in zip(past, new, strict=True)] if past else new
            attended = F.scaled_dot_product_attention(query, past[0], past[1]).reshape(hidden.shape)
            hidden = self._after(layer.self_attn_layer_norm, hidden + linear(own.out_proj, attended))

            # A dialogue's beams are queries to the same keys, like the positions of one sequence.
            query = self._split(linear(cross.q_proj, self._before(layer.encoder_attn_layer_norm, hidden)))
            attended = F.scaled_dot_product_attention(query, source[0], source[1], self.mask).transpose(1, 2).flatten(2)
            hidden = self._after(layer.encoder_attn_layer_norm, hidden + linear(cross.out_proj, attended))

            inner = layer.activation_fn(linear(layer.fc1, self._before(layer.final_layer_norm, hidden)))
            hidden = self._after(layer.final_layer_norm, hidden + linear(layer.fc2, inner))
        return decoder.layer_norm(hidden) if self.norm_first else hidden

    def _split(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()

    def _before(self, norm: nn.Module, hidden: Tensor) -> Tensor:
        return norm(hidden) if self.norm_first else hidden

    def _after(self, norm: nn.Module, hidden: Tensor) -> Tensor:
        return hidden if self.norm_first else norm(hidden)


def _extend(past: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    return torch.cat([past.index_select(0, parents), new], dim=2)
