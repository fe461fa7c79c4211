"""Go on pretraining XLM-R as a masked language model on the turns of training splits (Gururangan et al., ACL 2020).

python benchmarks/continue_pretraining.py runs/xlmr-hinglish data/wits-sarcasm data/emotion

The first folder is written, and is then given to `sarcasm fit affect` as `--model.text_encoder`. No turn that a
validation or test record asks about is read, since the sets come from one TV series.
"""

import random
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, XLMRobertaForMaskedLM, get_linear_schedule_with_warmup

import sarcasm_suite as ss
from sarcasm_suite.nn import has_fast_bf16
from sarcasm_suite.nn.dialogue_text import turn_text

BASE = "FacebookAI/xlm-roberta-base"
EPOCHS, BATCH_SIZE, LEARNING_RATE = 3, 48, 1.5e-4
MOST_TOKENS = 64
MASKED_SHARE = 0.3  # twice BERT's, so that a short run learns more from each turn


def training_turns(folders: Sequence[Path]) -> list[str]:
    """Return each distinct turn of the training splits, as the classifier reads it."""
    records = [record for folder in folders for record in ss.read(folder)]
    held_out = {_letters(record.text) for record in records if record.split != "train"}
    turns = {_letters(turn.text): turn for record in records if record.split == "train" for turn in record.turns}
    return [turn_text(turn) for letters, turn in turns.items() if letters not in held_out]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


class SmallVocabulary(nn.Module):
    """The model with only the ``kept`` tokens, which are renumbered from 0.

    The whole vocabulary of 250,000 would take most of the time, in the output layer and in the optimiser.
    """

    def __init__(self, model: XLMRobertaForMaskedLM, kept: Tensor) -> None:
        super().__init__()
        self.encoder, self.kept = model.roberta, kept
        self.whole_table = self.encoder.get_input_embeddings().weight.detach()
        self.encoder.set_input_embeddings(nn.Embedding.from_pretrained(self.whole_table[kept], freeze=False))
        self.head = nn.Sequential(model.lm_head.dense, nn.GELU(), model.lm_head.layer_norm)
        self.bias = nn.Parameter(model.lm_head.bias.detach()[kept])

    def forward(self, ids: Tensor, is_token: Tensor, is_asked: Tensor) -> Tensor:
        """Return the logits of the positions that are asked for."""
        hidden = self.encoder(input_ids=ids, attention_mask=is_token).last_hidden_state[is_asked]
        return F.linear(self.head(hidden), self.encoder.get_input_embeddings().weight, self.bias)

    def restore_vocabulary(self) -> None:
        """Give the encoder its whole table again, with what the kept tokens have learnt."""
        self.whole_table[self.kept] = self.encoder.get_input_embeddings().weight.detach()
        self.encoder.set_input_embeddings(nn.Embedding.from_pretrained(self.whole_table))


def batches(rows: Sequence[Tensor], padding: int) -> list[Tensor]:
    """Return one epoch: batches of turns that are about equally long, in random order."""
    by_length = sorted(rows, key=lambda row: len(row) + random.random() * 3)
    found = [by_length[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]
    random.shuffle(found)
    return [pad_sequence(batch, batch_first=True, padding_value=padding) for batch in found]


def main(out: Path, *folders: Path) -> None:
    random.seed(0)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    turns = tokenizer(training_turns(folders), truncation=True, max_length=MOST_TOKENS)["input_ids"]
    kept = torch.tensor(sorted({*tokenizer.all_special_ids, *(token for turn in turns for token in turn)}))
    rows = [torch.searchsorted(kept, torch.tensor(turn)) for turn in turns]
    special = torch.searchsorted(kept, torch.tensor(tokenizer.all_special_ids))
    padding, mask = (kept.tolist().index(token) for token in (tokenizer.pad_token_id, tokenizer.mask_token_id))
    print(f"{len(rows):,} turns, {sum(map(len, rows)):,} tokens, {len(kept):,} of them different", flush=True)

    without_dropout = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
    pretrained = XLMRobertaForMaskedLM.from_pretrained(BASE, **without_dropout)
    model = SmallVocabulary(pretrained, kept).train()
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    steps = EPOCHS * len(batches(rows, padding))
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
    for epoch in range(1, EPOCHS + 1):
        losses = []
        for ids in batches(rows, padding):
            is_asked = (torch.rand(ids.shape) < MASKED_SHARE) & ~torch.isin(ids, special)
            shown = ids.masked_fill(is_asked & (torch.rand(ids.shape) < 0.9), mask)
            with torch.autocast("cpu", enabled=has_fast_bf16(torch.device("cpu"))):
                loss = F.cross_entropy(model(shown, ids != padding, is_asked), ids[is_asked])
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        print(f"Epoch {epoch}: loss {sum(losses) / len(losses):.2f}", flush=True)

    model.restore_vocabulary()
    model.encoder.config.hidden_dropout_prob = 0.1  # as the base has it, for fine-tuning
    model.encoder.save_pretrained(out)
    tokenizer.save_pretrained(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
