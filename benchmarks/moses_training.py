"""Training steps of full MOSES on WITS text, with pronunciation and random clips of the published widths.

python benchmarks/moses_training.py data/wits

Every contender trains all its weights with the same dropout, clipping and fused AdamW. The batches are taken at even
steps through the training split sorted by length, so they have its mix of lengths.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from turns import announce, in_own_process, in_turns, peak_gigabytes

import sarcasm_suite as ss
from sarcasm_suite.moses.batches import Clips, DialogueBatch, Spoken

SOURCE, TARGET = 480, 50
CLIPS = {"audio": (10, 154, 600), "video": (1.5, 2048, 96)}  # frames a second, width, most frames
BATCHES = 6

# Name: modality width (None is native), batch size, padded to the maximum, bf16.
CONTENDERS = {
    "authors' layout": (None, 4, True, False),
    "without padding": (None, 8, False, False),
    "ours": (128, 8, False, False),
    "ours, bf16": (128, 8, False, True),
    "text-only BART": None,
}


def padded_to_maximum(batch: DialogueBatch) -> DialogueBatch:
    def stretched(tensor: torch.Tensor, length: int, fill: int = 0) -> torch.Tensor:
        return F.pad(tensor, (0, 0) * (tensor.dim() - 2) + (0, length - tensor.shape[1]), value=fill)

    clips = {
        name: Clips(each.rows, stretched(each.frames, CLIPS[name][2]), stretched(each.mask, CLIPS[name][2]))
        for name, each in batch.clips.items()
    }
    spoken = Spoken(*(stretched(each, SOURCE) for each in batch.spoken))
    labels = stretched(batch.labels, TARGET, 1).clamp_min(1)
    return DialogueBatch(stretched(batch.ids, SOURCE, 1), stretched(batch.mask, SOURCE), clips, spoken, labels)


def with_random_clips(dialogue: ss.Dialogue, folder: Path) -> ss.Dialogue:
    files, rng = {name: folder / f"{dialogue.id}-{name}.npy" for name in CLIPS}, np.random.default_rng(0)
    for name, (rate, width, most) in CLIPS.items():
        frames = min(max(round(rate * (dialogue.end - dialogue.start)), 1), most)
        np.save(files[name], rng.standard_normal((frames, width), np.float32))
    return replace(dialogue, **files)


def loss_function(model: Any, name: str) -> Callable[[list[ss.Dialogue]], torch.Tensor]:
    collate, setting = model.collator(training=True), CONTENDERS[name]

    def plain(dialogues: list[ss.Dialogue]) -> torch.Tensor:
        batch = collate(dialogues)
        return model.network.bart(input_ids=batch.ids, attention_mask=batch.mask, labels=batch.labels).loss

    def fused(dialogues: list[ss.Dialogue]) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=setting[3]):
            return model.loss(padded_to_maximum(collate(dialogues)) if setting[2] else collate(dialogues))

    return fused if setting else plain


def measure(name: str, wits: str) -> tuple[float, float, int]:
    """Dialogues a second, peak gigabytes and weights."""
    width, size, padded, bf16 = CONTENDERS[name] or (None, 8, False, False)
    train = sorted(ss.read(wits, "train"), key=lambda dialogue: len(dialogue.transcript))
    starts = [int((number + 0.5) / BATCHES * len(train)) for number in range(BATCHES)]
    with tempfile.TemporaryDirectory() as folder:
        batches = [[with_random_clips(each, Path(folder)) for each in train[start : start + size]] for start in starts]
        options = {"require": ["pronunciation", *CLIPS]} if CONTENDERS[name] else {"modalities": []}
        model = ss.MOSES(max_source_tokens=SOURCE, max_target_tokens=TARGET, modality_width=width, **options)
        records = [each for batch in batches for each in batch]
        model.prepare(ss.DialogueDataModule.from_records([*records, replace(records[0], split="val")]))
        model.choose_attention(model.device, bf16)
        loss, optimizer = loss_function(model, name), torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
        timed = batches[:2] if padded else batches  # padded batches all cost the same

        def step(batch: list[ss.Dialogue]) -> None:
            loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

        step(batches[-1])  # the first step makes the optimiser's state
        seconds, _ = in_turns({name: step}, timed)[name]
    weights = sum(weight.numel() for weight in model.parameters())
    return size * len(timed) / seconds, peak_gigabytes(), weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    announce()
    rounds = [{name: in_own_process(measure, name, args.wits) for name in CONTENDERS} for _ in range(args.rounds)]
    found = {name: np.median([each[name] for each in rounds], axis=0) for name in CONTENDERS}
    authors, plain = found["authors' layout"], found["text-only BART"]
    for name, (speed, memory, weights) in found.items():
        print(
            f"{name:18}{weights / 1e6:4.0f} M weights {speed:6.2f} dialogues/s {speed / authors[0]:5.1f}× the authors' "
            f"{speed / plain[0]:5.2f}× text-only {memory:5.1f} GB ({memory / authors[1]:.0%})"
        )


if __name__ == "__main__":
    main()
