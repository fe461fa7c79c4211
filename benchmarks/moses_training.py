"""Training steps of full MOSES on WITS text, with pronunciation and random clips of the published widths.

python benchmarks/moses_training.py data/wits

Every contender without the `lora` recipe trains all its weights, with the same dropout. The timed batches are taken at
even steps through an epoch's batches by length, so they have its mix. The longest batch runs first, for peak memory.
"""

import argparse
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
import yaml
from turns import announce, in_own_process, in_turns, peak_gigabytes

import sarcasm_suite as ss
from sarcasm_suite.data.batching import length_batches
from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.nn import choose_attention, has_fast_bf16
from sarcasm_suite.nn.int8_training import FrozenInt8
from sarcasm_suite.nn.signals import Clips, Spoken
from sarcasm_suite.training.config import recipes

SOURCE, TARGET = 480, 50
CLIPS = {"audio": (10, 154, 600), "video": (1.5, 2048, 96)}  # frames a second, width, most frames
BATCHES = 4


class Layout(NamedTuple):
    batch_size: int
    batch_tokens: int | None = None
    width: int | None = 128  # None is the features' own
    padded: bool = False
    bf16: bool = False
    fused: bool = True
    recipe: str | None = None
    freeze_text: float | None = None  # in place of the recipe's
    int8: bool = False


CONTENDERS = {
    "authors' layout": Layout(4, width=None, padded=True),
    "- padding": Layout(4, width=None),
    "+ narrow encoders": Layout(4),
    "+ token budget: ours": Layout(16, 1600),
    "+ the lora recipe": Layout(16, 1600, recipe="lora"),
    "+ half frozen, 800": Layout(16, 800, recipe="lora", freeze_text=0.5),
    "+ int8": Layout(16, 800, recipe="lora", freeze_text=0.5, int8=True),
    "text-only BART": Layout(8, fused=False),
}
if has_fast_bf16(torch.device("cpu")):
    CONTENDERS["ours, bf16"] = Layout(16, 1600, bf16=True)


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


def loss_of(model: Any, layout: Layout, batch: DialogueBatch) -> torch.Tensor:
    if not layout.fused:
        return model.network.bart(input_ids=batch.ids, attention_mask=batch.mask, labels=batch.labels).loss
    with torch.autocast("cpu", torch.bfloat16, enabled=layout.bf16):
        return model.loss(padded_to_maximum(batch) if layout.padded else batch)


def measure(layout: Layout, wits: str, folder: Path) -> tuple[float, float, int]:
    """Dialogues a second, peak gigabytes and weights."""
    train = ss.read(wits, "train")
    options = {"require": ["pronunciation", *CLIPS]} if layout.fused else {"modalities": []}
    if layout.recipe:
        options |= yaml.safe_load(recipes("moses")[layout.recipe].read_text(encoding="utf-8"))["model"]
        options["freeze_text"] = layout.freeze_text or options["freeze_text"]
    model = ss.MOSES(max_source_tokens=SOURCE, max_target_tokens=TARGET, modality_width=layout.width, **options)
    first = with_random_clips(train[0], folder)
    model.prepare(ss.DialogueDataModule.from_records([first, replace(first, split="val")]))
    choose_attention(model.network, model.device, layout.bf16)
    trained, frozen = [weight for weight in model.parameters() if weight.requires_grad], FrozenInt8()
    collate, optimizer = model.collator(training=True), torch.optim.AdamW(trained, 1e-5, fused=True)

    epoch = length_batches(list(map(collate.length, train)), layout.batch_size, layout.batch_tokens)
    number = 1 if layout.padded else BATCHES  # padded batches all cost the same
    chosen = [epoch[0], *(epoch[int((index + 0.5) / number * len(epoch))] for index in range(number))]
    longest, *timed = ([with_random_clips(train[index], folder) for index in batch] for batch in chosen)
    model.store.speak([each for batch in (longest, *timed) for each in batch])

    def step(dialogues: list[ss.Dialogue]) -> None:
        with frozen.applied_to(model) if layout.int8 else nullcontext():
            loss_of(model, layout, collate(dialogues)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    for weight in trained:  # so that the optimiser's state is there for the longest batch
        weight.grad = torch.zeros_like(weight)
    optimizer.step()
    optimizer.zero_grad()
    step(longest)
    seconds, _ = in_turns({"steps": step}, timed)["steps"]
    return sum(map(len, timed)) / seconds, peak_gigabytes(), sum(weight.numel() for weight in trained)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--lora", action="store_true", help="only LoRA's rows, beside the authors' layout")
    args = parser.parse_args()
    chosen = {name: each for name, each in CONTENDERS.items() if not args.lora or each.recipe or each.padded}
    announce()
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            {name: in_own_process(measure, layout, args.wits, Path(folder)) for name, layout in chosen.items()}
            for _ in range(args.rounds)
        ]
    found = {name: np.median([each[name] for each in rounds], axis=0) for name in chosen}
    authors = found["authors' layout"]
    for name, (speed, memory, weights) in found.items():
        print(
            f"{name:21}{weights / 1e6:4.0f} M weights {speed:6.2f} dialogues/s {speed / authors[0]:5.1f}× the authors' "
            f"{memory:5.1f} GB ({memory / authors[1]:.0%})"
        )


if __name__ == "__main__":
    main()
