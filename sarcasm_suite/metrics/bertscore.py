"""BERTScore (Zhang et al., ICLR 2020)."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F

from sarcasm_suite._utils.hub import fetching, is_at_hand, locate, quiet_loading
from sarcasm_suite._utils.notices import log
from sarcasm_suite.metrics.base import RecordMetric, percent
from sarcasm_suite.records import Dialogue

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class BERTScore(RecordMetric):
    """Each token is matched to the most alike of the other text, with no idf weights and no rescaling.

    For another model, such as a multilingual one, subclass it. torchmetrics' own would load the model anew, and
    embed the gold text anew, for each subset and each rival.
    """

    MODEL, LAYER = "FacebookAI/roberta-large", 17

    def applies_to(self, gold: Dialogue) -> bool:
        return gold.explanation is not None

    def statistics(self, predicted: Dialogue, gold: Dialogue) -> list[float]:
        ours, theirs = (
            _vectors(self.MODEL, self.LAYER, (each.explanation or "").strip()) for each in (predicted, gold)
        )
        if min(len(ours), len(theirs)) <= 2:
            return [0.0] * 3
        alike = ours @ theirs.T  # the first and last tokens can be matched, but aren't scored
        precision, recall = float(alike[1:-1].amax(1).mean()), float(alike[:, 1:-1].amax(0).mean())
        return [2 * precision * recall / (precision + recall), precision, recall]

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        names = ("bertscore", "bertscore_precision", "bertscore_recall")
        return {name: percent(total, weights.sum()) for name, total in zip(names, weights @ rows, strict=True)}


@lru_cache(maxsize=2048)
@torch.no_grad()
def _vectors(name: str, layer: int, text: str) -> torch.Tensor:
    tokenizer, network = _opened(name, layer)
    longest = min(tokenizer.model_max_length, network.config.max_position_embeddings - 2)
    tokens = tokenizer(text, truncation=True, max_length=longest, split_special_tokens=True, return_tensors="pt")
    return F.normalize(network(**tokens).last_hidden_state[0], dim=1)


@cache
def _opened(name: str, layer: int) -> tuple["PreTrainedTokenizerBase", "PreTrainedModel"]:
    from transformers import AutoModel, AutoTokenizer

    if not is_at_hand(name, "weights"):
        log.warning(f"Downloading {name} from the Hugging Face hub, once, for BERTScore.")
    with fetching(name), quiet_loading():
        tokenizer = AutoTokenizer.from_pretrained(**locate(name, "tokenizer"))
        return tokenizer, AutoModel.from_pretrained(**locate(name, "weights"), num_hidden_layers=layer).eval()
