"""BERT or RoBERTa as an ONNX graph in int8, built a layer at a time without tracing.

A batch's real tokens are packed into one [token, width] matrix, so only attention spends any time on padding.
"""

from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from onnx import TensorProto
from torch import Tensor

from sarcasm_suite._utils.notices import track
from sarcasm_suite.engines.onnx_graph import Graph
from sarcasm_suite.engines.rounding import SMALLEST_STEP, InputRounding, plan_inputs, round_layer
from sarcasm_suite.engines.weights import Weights


class _Value(NamedTuple):
    """A value in the graph, and what it is for the sample, from which the next layer's rounding is chosen."""

    name: str
    sample: Tensor


class _Rounded(NamedTuple):
    """The input of a linear layer, as whole numbers with a step for each token."""

    whole: str
    step: str
    plan: InputRounding
    sample: Tensor


def write(weights: Weights, sample_ids: Tensor, path: Path) -> None:
    """Write a graph from ``ids`` and ``mask`` to ``vectors``, the last layer's [batch, token, width]."""
    builder = _Builder(weights, Graph(path))
    hidden, layers = builder.embed(sample_ids), weights.config.num_hidden_layers
    for number in track(range(layers), "Converting layers", layers):
        hidden = builder.attend(hidden, f"encoder.layer.{number}.attention")
        hidden = builder.feed_forward(hidden, f"encoder.layer.{number}")
    builder.graph.save(["ids", "mask"], {"vectors": builder.pad(hidden.name)})


class _Builder:
    def __init__(self, weights: Weights, graph: Graph) -> None:
        self.weights, self.config, self.graph = weights, weights.config, graph
        is_real = graph.add("Reshape", "mask", graph.constant([-1]))
        self.real_places = graph.add("Reshape", graph.add("NonZero", is_real), graph.constant([-1]))
        packed_places = graph.add("Sub", graph.add("CumSum", is_real, graph.constant(0)), graph.constant(1))
        self.packed_places = graph.add("Reshape", packed_places, graph.add("Shape", "mask"))
        self.key_mask = graph.add("Cast", "mask", to=TensorProto.INT32)

    def pack(self, padded: str, *width: int) -> str:
        """Turn [batch, token, ...] into [real token, ...]."""
        flat = self.graph.add("Reshape", padded, self.graph.constant([-1, *width]))
        return self.graph.add("Gather", flat, self.real_places)

    def pad(self, packed: str) -> str:
        """Undo ``pack``. The padding repeats the token before it, and is masked."""
        return self.graph.add("Gather", packed, self.packed_places)

    def embed(self, sample_ids: Tensor) -> _Value:
        graph, weights = self.graph, self.weights
        first = 0 if self.config.model_type == "bert" else self.config.pad_token_id + 1
        words = weights.read("embeddings.word_embeddings.weight")
        positions = weights.read("embeddings.position_embeddings.weight")[first:]
        positions = positions + weights.read("embeddings.token_type_embeddings.weight")[0]
        tokens_before = graph.add("CumSum", "mask", graph.constant(1), exclusive=1)
        of_words = graph.add("Gather", graph.weight(words), self.pack("ids"))
        of_positions = graph.add("Gather", graph.weight(positions), self.pack(tokens_before))
        return self._normalise_sum(
            _Value(of_words, words[sample_ids]),
            _Value(of_positions, positions[: sample_ids.shape[1]]),
            "embeddings.LayerNorm",
        )

    def attend(self, hidden: _Value, block: str) -> _Value:
        heads, rounded = self.config.num_attention_heads, self._round(hidden)
        products, biases = zip(
            *(self._product(rounded, f"{block}.self.{part}") for part in ("query", "key", "value")), strict=True
        )
        attended = self.graph.add(
            "com.microsoft.MultiHeadAttention",
            *(self.pad(product.name) for product in products),
            self.graph.weight(torch.cat(biases)),
            self.key_mask,
            num_heads=heads,
        )
        query, key, value = (
            (product.sample + bias).unflatten(-1, (heads, -1)).transpose(1, 2)
            for product, bias in zip(products, biases, strict=True)
        )
        sample = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        context = _Value(self.pack(attended, self.config.hidden_size), sample)
        update = self._linear(self._round(context), f"{block}.output.dense")
        return self._normalise_sum(hidden, update, f"{block}.output.LayerNorm")

    def feed_forward(self, hidden: _Value, layer: str) -> _Value:
        wide = self._linear(self._round(hidden), f"{layer}.intermediate.dense")
        active = _Value(self.graph.add("Gelu", wide.name), F.gelu(wide.sample))
        update = self._linear(self._round(active, follows_activation=True), f"{layer}.output.dense")
        return self._normalise_sum(hidden, update, f"{layer}.output.LayerNorm")

    def _normalise_sum(self, first: _Value, second: _Value, layer: str) -> _Value:
        graph, epsilon = self.graph, self.config.layer_norm_eps
        gain, bias = self.weights.read(f"{layer}.weight"), self.weights.read(f"{layer}.bias")
        total = graph.add("Add", first.name, second.name)
        return _Value(
            graph.add("LayerNormalization", total, graph.weight(gain), graph.weight(bias), epsilon=epsilon),
            F.layer_norm(first.sample + second.sample, gain.shape, gain, bias, epsilon),
        )

    def _round(self, value: _Value, follows_activation: bool = False) -> _Rounded:
        graph, tokens, plan = self.graph, value.name, plan_inputs(value.sample, follows_activation)
        if plan.share is not None:
            tokens = graph.add("Mul", graph.add("Sub", tokens, graph.weight(plan.mean)), graph.weight(1 / plan.share))
        channels = graph.constant([1])
        upwards = graph.add("Div", graph.add("ReduceMax", tokens, channels), graph.constant(255.0 - plan.zero))
        downwards = graph.add("Div", graph.add("ReduceMin", tokens, channels), graph.constant(-1.0 * plan.zero))
        step = graph.add("Max", upwards, downwards, graph.constant(SMALLEST_STEP))
        steps = graph.add("Reshape", step, graph.constant([-1]))
        zeros = graph.add("Expand", graph.constant(plan.zero, torch.uint8), graph.add("Shape", steps))
        return _Rounded(graph.add("QuantizeLinear", tokens, steps, zeros, axis=0), step, plan, value.sample)

    def _linear(self, inputs: _Rounded, layer: str) -> _Value:
        product, bias = self._product(inputs, layer)
        return _Value(self.graph.add("Add", product.name, self.graph.weight(bias)), product.sample + bias)

    def _product(self, inputs: _Rounded, layer: str) -> tuple[_Value, Tensor]:
        """Return a linear layer's output without its bias, and the bias that is still to be added."""
        graph, blocks = self.graph, list(self.weights.blocks(f"{layer}.weight"))
        bias = self.weights.read(f"{layer}.bias")
        rounded = round_layer(blocks, bias, inputs.plan)
        product = graph.add(
            "com.microsoft.MatMulIntegerToFloat",
            inputs.whole,
            graph.weight(rounded.whole),
            graph.constant(1.0),
            graph.weight(rounded.steps),
            graph.constant(inputs.plan.zero, torch.uint8),
        )
        sample = torch.cat([F.linear(inputs.sample, block) for block in blocks], dim=-1) + (bias - rounded.bias)
        return _Value(graph.add("Mul", product, inputs.step), sample), rounded.bias
