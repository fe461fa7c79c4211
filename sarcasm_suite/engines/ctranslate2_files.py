"""BART and SmolLM3 as CTranslate2's files, written a matrix at a time.

The library's own converter holds the whole model in float32 and in int8, and doesn't know SmolLM3. The engine's
vocabulary is the tokens' numbers, so that all text goes through our tokenizer.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from ctranslate2.specs import Activation, TransformerDecoderModelSpec, TransformerSpec
from ctranslate2.specs.attention_spec import MultiHeadAttentionSpec
from ctranslate2.specs.common_spec import EmbeddingsSpec, LayerNormSpec, LinearSpec
from ctranslate2.specs.model_spec import ModelSpec, NumpyVariable
from numpy.typing import NDArray

from sarcasm_suite._utils.notices import track
from sarcasm_suite.engines.weights import Weights
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.nn.integers import largest_weight, quantise

_ACTIVATIONS = {
    "gelu": Activation.GELU,
    "gelu_python": Activation.GELU,
    "gelu_fast": Activation.GELUTanh,
    "gelu_new": Activation.GELUTanh,
    "gelu_pytorch_tanh": Activation.GELUTanh,
    "quick_gelu": Activation.GELUSigmoid,
    "relu": Activation.RELU,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}
_BART_RESERVED_POSITIONS = 2


def write_smollm3(weights: Weights, folder: Path) -> None:
    config, filler = weights.config, _Filler(weights)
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
    filler.norm(decoder.layer_norm, "model.norm")
    filler.matrix(decoder.embeddings, "model.embed_tokens")
    filler.matrix(decoder.projection, "lm_head")
    for number, layer in enumerate(decoder.layer):
        source, attention = f"model.layers.{number}", layer.self_attention
        filler.norm(attention.layer_norm, f"{source}.input_layernorm")
        filler.matrix(attention.linear[0], *(f"{source}.self_attn.{part}_proj" for part in "qkv"))
        filler.matrix(attention.linear[1], f"{source}.self_attn.o_proj")
        filler.norm(layer.ffn.layer_norm, f"{source}.post_attention_layernorm")
        filler.matrix(layer.ffn.linear_0, f"{source}.mlp.gate_proj")
        filler.matrix(layer.ffn.linear_0_noact, f"{source}.mlp.up_proj")
        filler.matrix(layer.ffn.linear_1, f"{source}.mlp.down_proj")
        if not config.no_rope_layers[number]:  # every fourth layer has no rotary embedding
            del attention.rotary_dim, attention.rotary_interleave, attention.rotary_base
    spec.register_vocabulary([str(number) for number in range(config.vocab_size)])
    spec.config.layer_norm_epsilon = config.rms_norm_eps
    filler.save(spec, folder)


def write_bart(weights: Weights, start: int, folder: Path) -> None:
    """``start`` is the token from which the decoder starts."""
    config, filler = weights.config, _Filler(weights)
    if (
        config.activation_function not in _ACTIVATIONS
        or config.encoder_attention_heads != config.decoder_attention_heads
    ):
        raise SarcasmError(f"ctranslate2 can't run this variant of BART. Use {argument('engine', 'torch')}.")
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.encoder_attention_heads,
        pre_norm=False,
        activation=_ACTIVATIONS[config.activation_function],
        layernorm_embedding=True,
    )
    for stack, side in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.scale_embeddings = math.sqrt(config.d_model) if config.scale_embedding else 1.0
        stack.position_encodings.encodings = weights.read(f"{side}.embed_positions.weight")[_BART_RESERVED_POSITIONS:]
        filler.norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        for number, layer in enumerate(stack.layer):
            source = f"{side}.layers.{number}"
            _fill_bart_attention(filler, layer.self_attention, f"{source}.self_attn", ["qkv"])
            if stack is spec.decoder:
                _fill_bart_attention(filler, layer.attention, f"{source}.encoder_attn", ["q", "kv"])
            filler.matrix(layer.ffn.linear_0, f"{source}.fc1")
            filler.matrix(layer.ffn.linear_1, f"{source}.fc2")
            filler.norm(layer.ffn.layer_norm, f"{source}.final_layer_norm")
    filler.matrix(spec.encoder.embeddings[0], "model.encoder.embed_tokens")
    filler.matrix(spec.decoder.embeddings, "model.decoder.embed_tokens")
    filler.matrix(spec.decoder.projection, "lm_head")
    if (bias := weights.read("final_logits_bias")[0]).any():
        spec.decoder.projection.bias = bias
    numbers = [str(number) for number in range(config.vocab_size)]
    spec.register_source_vocabulary(numbers)
    spec.register_target_vocabulary(numbers)
    spec.config.decoder_start_token = str(start)
    filler.save(spec, folder)


def _fill_bart_attention(filler: "_Filler", attention: MultiHeadAttentionSpec, source: str, groups: list[str]) -> None:
    """``groups`` says which of the query, key and value projections the engine wants as one matrix."""
    for linear, parts in zip(attention.linear[:-1], groups, strict=True):
        filler.matrix(linear, *(f"{source}.{part}_proj" for part in parts))
    filler.matrix(attention.linear[-1], f"{source}.out_proj")
    filler.norm(attention.layer_norm, f"{source}_layer_norm")


class _Filler:
    """Gives the engine's layers the weights of the network's, which are named without ``.weight``."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.progress = track(None, "Converting matrices", 0)
        self._matrices: dict[tuple[int, ...], _Matrix] = {}  # by the ids of their parts, so that tied ones are one

    def norm(self, norm: LayerNormSpec, layer: str) -> None:
        norm.gamma = self.weights.read(f"{layer}.weight")
        if f"{layer}.bias" in self.weights.tensors:
            norm.beta = self.weights.read(f"{layer}.bias")

    def matrix(self, target: LinearSpec | EmbeddingsSpec, *layers: str) -> None:
        """The layers' matrices go one below the other."""
        names = [f"{layer}.weight" for layer in layers]
        key = tuple(id(self.weights.tensors[name]) for name in names)
        if key not in self._matrices:
            self._matrices[key] = _Matrix(self, names)
        target.weight, target.weight_scale = self._matrices[key], self._matrices[key].scales
        if f"{layers[0]}.bias" in self.weights.tensors:
            target.bias = torch.cat([self.weights.read(f"{layer}.bias") for layer in layers])

    def save(self, spec: ModelSpec, folder: Path) -> None:
        spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = str(self.weights.config.eos_token_id)
        spec.validate()
        spec.optimize()  # which stores tied weights once
        self.progress.total = len(self._matrices)
        with self.progress:
            spec.save(str(folder))


class _Unfilled(NumpyVariable):
    """A variable whose array has its shape, but not yet its values."""

    def equal(self, other: object) -> bool:
        return self is other


class _Matrix(_Unfilled):
    """A matrix in int8, which is read and rounded only as the library writes it.

    That fills in the factor of each row, ``scales``, which the library writes next, by the order of their names.
    Without VNNI the engine's sums overflow in silence at 8 bits, so the numbers have 7 there.
    """

    def __init__(self, filler: _Filler, names: Sequence[str]) -> None:
        shapes = [filler.weights.tensors[name].shape for name in names]
        rows, columns = sum(shape[0] for shape in shapes), shapes[0][1]
        super().__init__(np.broadcast_to(np.int8(0), (rows, columns)))
        self.weights, self.progress, self.names = filler.weights, filler.progress, names
        self.scales = _Scales(np.zeros(rows, np.float32))

    def to_bytes(self) -> NDArray[np.int8]:
        matrix, start = np.empty(self.shape, np.int8), 0
        for name in self.names:
            for block in self.weights.blocks(name):
                whole, steps = quantise(block, largest_weight())
                rows = slice(start, start + len(block))
                matrix[rows], self.scales.array[rows] = whole.numpy(), (1 / steps[:, 0]).numpy()
                start = rows.stop
        self.progress.update()
        return matrix


class _Scales(_Unfilled):
    def to_bytes(self) -> bytes:
        assert self.array.all(), "CTranslate2 wrote a matrix's scales before the matrix"
        return self.array.tobytes()
