"""A stock encoder-decoder with fusion on the input of one encoder layer."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch
from sarcasm_suite.moses.decoding import Search, candidates
from sarcasm_suite.moses.generators.bart import FAMILIES, DecoderStep
from sarcasm_suite.moses.generators.stock import generate
from sarcasm_suite.nn.fusing import FusingNetwork, Plan


class MOSESNetwork(FusingNetwork):
    """``bart`` is the backbone, of whatever type. ``prompt`` is the tokens that every explanation starts from."""

    def __init__(self, bart: PreTrainedModel, prompt: Sequence[int], plan: Plan) -> None:
        super().__init__()
        self.bart, self.prompt, self.is_bart = bart, list(prompt), bart.config.model_type in FAMILIES
        self.attach(bart.get_encoder(), bart.config.hidden_size, plan, rescale=not self.is_bart)

    def encode(self, batch: DialogueBatch) -> Tensor:
        """The fused encoding, [batch, token, width]."""
        with self.fusing(batch):
            return self.bart.get_encoder()(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state

    def forward(self, batch: DialogueBatch) -> Tensor:
        """Logits for the explanations' real tokens only: [labelled token, vocabulary]."""
        assert batch.labels is not None
        labelled, encoded, first = batch.labels != NO_LABEL, self.encode(batch), len(self.prompt) - 1
        prompt = batch.labels.new_tensor(self.prompt).expand(len(labelled), -1)
        previous = torch.cat([prompt, batch.labels.masked_fill(~labelled, self.bart.config.pad_token_id)[:, :-1]], 1)
        if not self.is_bart:
            inputs = {"encoder_outputs": BaseModelOutput(encoded), "attention_mask": batch.mask, "use_cache": False}
            return self.bart(**inputs, decoder_input_ids=previous).logits[:, first:][labelled]
        hidden = self.bart.get_decoder()(
            input_ids=previous, encoder_hidden_states=encoded, encoder_attention_mask=batch.mask, use_cache=False
        ).last_hidden_state[:, first:]
        return F.linear(hidden[labelled], self.bart.lm_head.weight, self.bart.get_buffer("final_logits_bias")[0])

    def write(self, batch: DialogueBatch, search: Search) -> list[list[list[int]]]:
        """Return, for each dialogue, its samples or its best beam."""
        encoded = self.encode(batch)
        if self.is_bart:
            return candidates(DecoderStep(self.bart, encoded, batch.mask), self.prompt, search)
        return generate(self.bart, encoded, batch.mask, self.prompt, search)
