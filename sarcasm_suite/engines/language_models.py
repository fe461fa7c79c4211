"""SmolLM3 in CTranslate2, in int8. The library has no converter for it, so its layers are filled in here."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.moses.decoding import Search
from sarcasm_suite.nn.adapters import effective_weight
from sarcasm_suite.nn.integers import largest_weight, quantise

if TYPE_CHECKING:
    from transformers.models.smollm3.modeling_smollm3 import SmolLM3DecoderLayer, SmolLM3Model

FAMILIES = ("smollm3",)


@torch.no_grad()
def convert(model: PreTrainedModel, folder: Path) -> None:
    """Write the model, with its adapters, for the engine. Only one matrix at a time is held in float32.

    The engine's vocabulary is the tokens' numbers, so that all text goes through our tokenizer.
    """
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec

    config, source = model.config, cast("SmolLM3Model", model.base_model)
    is_plain = config.rope_parameters["rope_type"] == "default" and not config.use_sliding_window
    if not is_plain or config.attention_bias or config.mlp_bias:
        remedy = f"Use {argument('engine', 'torch')}."
        raise SarcasmError(f"ctranslate2 runs SmolLM3 only in its published architecture. {remedy}")
    spec = TransformerDecoderModelSpec.from_config(
        config.num_hidden_layers,
        config.num_attention_heads,
        num_heads_kv=config.num_key_value_heads,
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,  # the whole head
        rotary_interleave=False,
        rotary_base=config.rope_parameters["rope_theta"],
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.layer_norm.gamma = source.norm.weight
    decoder.embeddings.weight, decoder.embeddings.weight_scale = _in_int8(source.embed_tokens)
    decoder.projection.weight, decoder.projection.weight_scale = _in_int8(model.get_output_embeddings())
    originals = cast("list[SmolLM3DecoderLayer]", source.layers)
    for layer, original, has_positions in zip(decoder.layer, originals, config.no_rope_layers, strict=True):
        attention, feed_forward = original.self_attn, original.mlp
        layer.self_attention.layer_norm.gamma = original.input_layernorm.weight
        layer.ffn.layer_norm.gamma = original.post_attention_layernorm.weight
        for linear, parts in (
            (layer.self_attention.linear[0], [attention.q_proj, attention.k_proj, attention.v_proj]),
            (layer.self_attention.linear[1], [attention.o_proj]),
            (layer.ffn.linear_0, [feed_forward.gate_proj]),
            (layer.ffn.linear_0_noact, [feed_forward.up_proj]),
            (layer.ffn.linear_1, [feed_forward.down_proj]),
        ):
            linear.weight, linear.weight_scale = _in_int8(*parts)
        if not has_positions:  # every fourth layer has no rotary embedding
            del layer.self_attention.rotary_dim, layer.self_attention.rotary_interleave
            del layer.self_attention.rotary_base
    spec.register_vocabulary([str(number) for number in range(config.vocab_size)])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = str(config.eos_token_id)
    spec.config.layer_norm_epsilon = config.rms_norm_eps
    spec.validate()
    spec.optimize()  # which stores tied weights once
    spec.save(str(folder))


def _in_int8(*layers: nn.Module) -> tuple[Tensor, Tensor]:
    """Return the layers' matrices, one below the other, as whole numbers, and the factor of each row.

    Without VNNI the engine's sums overflow in silence at 8 bits, so the numbers have 7 there.
    """
    whole, steps = quantise(torch.cat([effective_weight(layer).float() for layer in layers]), largest_weight())
    return whole, 1 / steps[:, 0]


class Generator(nn.Module):
    """Writes as the ``DecoderOnlyNetwork`` that it was converted from."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2

        super().__init__()
        self.engine = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=torch.get_num_threads())

    def write(self, batch: DialogueBatch, search: Search) -> list[list[list[int]]]:
        prompts = [[str(id) for id in ids[mask].tolist()] for ids, mask in zip(batch.ids, batch.mask, strict=True)]
        # In a batch, the engine counts the end of a longer prompt as written text, which only greedy search ignores.
        is_greedy = search.beams == 1 and not search.no_repeat_ngram
        found = self.engine.generate_batch(
            prompts,
            max_batch_size=0 if is_greedy else 1,
            include_prompt_in_result=False,
            beam_size=search.beams,
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram,
            min_length=search.min_tokens,
            max_length=search.max_tokens,
        )
        return [[each.sequences_ids[0]] for each in found]
