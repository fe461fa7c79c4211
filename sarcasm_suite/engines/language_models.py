"""A decoder in CTranslate2, in int8."""

from pathlib import Path

import torch
from torch import nn

from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.moses.decoding import Search

FAMILIES = ("smollm3",)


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
