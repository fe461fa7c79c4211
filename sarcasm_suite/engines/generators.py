"""An encoder-decoder in CTranslate2, in int8."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TYPE_CHECKING

import torch
from torch import nn

from sarcasm_suite.moses import MOSES
from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.moses.decoding import Search
from sarcasm_suite.moses.network import MOSESNetwork
from sarcasm_suite.nn.integers import largest_weight, quantise

if TYPE_CHECKING:
    from ctranslate2.specs.common_spec import LinearSpec

FAMILIES = ("bart", "t5")


def convert_t5(module: MOSES, folder: Path) -> None:
    """Write a loaded model with the engine's own converter.

    The engine's vocabulary is the tokens' numbers, so that all text goes through our tokenizer.
    """
    from ctranslate2.converters import TransformersConverter
    from ctranslate2.specs.model_spec import visit_spec

    model, end = module.text_network, str(module.text["config"]["eos_token_id"])
    assert model is not None and isinstance(module.network, MOSESNetwork)
    model.config.decoder_start_token_id = module.network.prompt[0]
    numbers = SimpleNamespace(
        get_vocab=lambda: {str(id): id for id in range(model.config.vocab_size)},
        convert_ids_to_tokens=str,
        bos_token=end,
        eos_token=end,
        pad_token=str(module.text["pad"]),
        unk_token=str(module.text["unknown"]),
    )
    with TemporaryDirectory(dir=folder) as scratch:
        model.config.save_pretrained(scratch)
        converter = TransformersConverter(scratch)
        converter.load_model, converter.load_tokenizer = lambda *_, **__: model, lambda *_, **__: numbers
        spec = converter._load()  # its convert() would round the weights to 8 bits on every CPU
    visit_spec(spec, _to_integers)
    spec.validate()
    spec.optimize()  # which stores tied weights once
    spec.save(str(folder))


@torch.no_grad()
def _to_integers(layer: "LinearSpec", path: str, value: object) -> None:
    """Round a layer's matrix to as many bits as this CPU can multiply."""
    if path.endswith("/weight") and hasattr(layer, "weight_scale"):
        whole, steps = quantise(torch.as_tensor(value), largest_weight())
        layer.weight, layer.weight_scale = whole, 1 / steps[:, 0]


class Translator(nn.Module):
    """Writes as the ``MOSESNetwork`` that it was converted from."""

    def __init__(self, folder: Path, prompt: Sequence[int]) -> None:
        import ctranslate2

        super().__init__()
        self.prompt = [str(id) for id in prompt[1:]]  # the engine supplies the first
        self.engine = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=torch.get_num_threads())

    def write(self, batch: DialogueBatch, search: Search) -> list[list[list[int]]]:
        sources = [[str(id) for id in ids[mask].tolist()] for ids, mask in zip(batch.ids, batch.mask, strict=True)]
        found = self.engine.translate_batch(
            sources,
            [self.prompt] * len(sources) if self.prompt else None,
            beam_size=search.beams,
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=search.no_repeat_ngram,
            min_decoding_length=search.min_tokens + len(self.prompt),
            max_decoding_length=search.max_tokens + len(self.prompt),
            max_input_length=0,
        )
        return [[list(map(int, each.hypotheses[0]))] for each in found]
