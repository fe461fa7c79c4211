"""Writing a stored model's text network for its engine."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

import torch
from torch import Tensor

from sarcasm_suite._utils.hub import fetch_safetensors
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import TaskModule, open_module
from sarcasm_suite.engines import encoders, generators, tracing
from sarcasm_suite.engines.rounding import sample_ids
from sarcasm_suite.engines.weights import AdaptedWeights, LoadedWeights, Weights
from sarcasm_suite.moses import MOSES
from sarcasm_suite.nn import TextDescription, bases, fetch_tokenizer
from sarcasm_suite.storage.sources import Stored


@torch.no_grad()
def convert(stored: Stored, unfilled: TaskModule, text_weights: Mapping[str, Tensor], folder: Path) -> str:
    """Write the engine's files into ``folder``, and return the tokenizer. An adapter's base is fetched if need be.

    Args:
        stored: The model.
        unfilled: It, from ``open_without_text_weights``.
        text_weights: What is stored for its text network.
        folder: An empty folder.
    """
    text, files = unfilled.text.copy(), []
    if stored.state is None and (base := stored.spec.get("base")):
        with bases.fetching_base(base, stored.source):
            text["tokenizer"] = fetch_tokenizer(base["name"], base.get("commit")).backend_tokenizer.to_str()
            files = fetch_safetensors(base["name"], base.get("commit"))
    log.warning(f"Converting {stored.source} for {unfilled.ENGINE}, once.")
    config = unfilled.text_network.config
    if config.model_type == "t5":
        generators.convert_t5(cast(MOSES, open_module(stored.source, unfilled.access)), folder)
    elif unfilled.ENGINE == "onnx" and not encoders.is_like_bert(config):
        encoder = open_module(stored.source, unfilled.access).text_network
        tracing.write_encoder(encoder, sample_ids(text), folder / encoders.FILE)
    elif (adapted := AdaptedWeights(unfilled.text_network, files, text_weights)).are_complete():
        _write(adapted, unfilled, text, folder)
        bases.check_base(stored.spec["base"], adapted.bit_sums(), text["tokenizer"])
    else:  # a model that holds its own text network, or a base in a form that transformers has to read
        _write(LoadedWeights(open_module(stored.source, unfilled.access).text_network), unfilled, text, folder)
    return text["tokenizer"]


def _write(weights: Weights, unfilled: TaskModule, text: TextDescription, folder: Path) -> None:
    """The writers are imported here, since each needs its own engine's library."""
    if unfilled.ENGINE == "onnx":
        from sarcasm_suite.engines import bert_graph

        bert_graph.write(weights, sample_ids(text), folder / encoders.FILE)
        return
    from sarcasm_suite.engines import ctranslate2_files

    if weights.config.model_type == "bart":
        ctranslate2_files.write_bart(weights, unfilled.network.prompt[0], folder)
    else:
        ctranslate2_files.write_smollm3(weights, folder)
