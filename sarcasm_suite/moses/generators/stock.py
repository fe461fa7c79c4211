"""Any encoder-decoder of transformers, through its own ``generate()``."""

import threading
from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import GenerationConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
)

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.moses.decoding import LEAST_CHANCE, Search

_sampling = threading.Lock()  # generate() draws from the process's one generator


def is_decoder_only(config: JsonObject) -> bool:
    """transformers also lists encoders such as RoBERTa among its causal language models, and these aren't meant."""
    kind = config["model_type"]
    is_causal = kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    return is_causal and not config.get("is_encoder_decoder")


def check_backbone(name: str, config: JsonObject) -> None:
    kind = config["model_type"]
    if is_decoder_only(config):
        if not isinstance(config.get("eos_token_id"), int):
            raise SarcasmError(f"{name}'s config needs one eos_token_id, to end explanations.")
        return
    if not config.get("is_encoder_decoder"):
        raise SarcasmError(
            f"{name} is a {kind}, which is no encoder-decoder and no decoder. MOSES needs one such as BART or SmolLM3."
        )
    if kind not in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
        raise SarcasmError(f"{name} is a {kind}, which doesn't write text from text. MOSES needs one such as T5.")
    if not all(isinstance(config.get(f"{token}_token_id"), int) for token in ("eos", "pad")):
        raise SarcasmError(f"{name}'s config needs one eos_token_id and one pad_token_id, to end and pad explanations.")


def generate(
    model: PreTrainedModel, encoded: Tensor, mask: Tensor, prompt: Sequence[int], search: Search
) -> list[list[list[int]]]:
    """As ``decoding.candidates``. The backbone's own settings, such as a summary's length, aren't used."""
    common: JsonObject = {"max_new_tokens": search.max_tokens, "min_new_tokens": search.min_tokens}
    common |= {f"{token}_token_id": getattr(model.config, f"{token}_token_id") for token in ("eos", "pad")}
    model.generation_config = GenerationConfig(decoder_start_token_id=prompt[0])

    def run(rows: slice, **options: float) -> list[list[int]]:
        start = mask.new_tensor(prompt, dtype=torch.long).expand(len(mask[rows]), -1)
        inputs = {"encoder_outputs": BaseModelOutput(encoded[rows]), "attention_mask": mask[rows].long()}
        return model.generate(**inputs, decoder_input_ids=start, **common, **options).tolist()  # type: ignore[operator]

    if not search.consensus:
        beams = {"early_stopping": True, "length_penalty": search.length_penalty} if search.beams > 1 else {}
        found = run(slice(None), num_beams=search.beams, no_repeat_ngram_size=search.no_repeat_ngram, **beams)
        return [[ids] for ids in found]
    samples = []
    for row in range(len(mask)):  # each from the same seed, so that they don't depend on the batch
        with _sampling, torch.random.fork_rng(devices=[mask.device] * mask.is_cuda):
            torch.manual_seed(0)
            drawn = {"do_sample": True, "epsilon_cutoff": LEAST_CHANCE, "num_return_sequences": search.consensus}
            samples.append(run(slice(row, row + 1), **drawn))
    return samples
