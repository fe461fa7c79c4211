"""An MSTI training step against its network's bare passes, and prediction against one post at a time.

python benchmarks/msti.py runs/msti data/msti-pictures
"""

import argparse
import copy
from typing import Any

import torch
from turns import announce, in_turns, peak_gigabytes

import sarcasm_suite as ss
from sarcasm_suite.nn.devices import has_fast_bf16

BATCH_SIZE, BATCHES = 16, 5


def training(model: Any, posts: list[ss.Post]) -> None:
    collate, bf16 = model.train().collator(training=True), has_fast_bf16(model.device)
    model.choose_attention(model.device, bf16)
    posts = sorted(posts, key=collate.length)
    starts = [int((number + 0.5) / BATCHES * (len(posts) - BATCH_SIZE)) for number in range(BATCHES)]
    pieces = [(own, collate(own)) for own in (posts[start : start + BATCH_SIZE] for start in starts)]

    def bare(piece: Any) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            emissions, anchors, _ = model.network(piece[1])
        (emissions.mean() + anchors.mean()).backward()
        model.zero_grad()

    def whole(piece: Any) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            loss = model.loss(collate(piece[0]))
        loss.backward()
        model.zero_grad()

    in_turns({"whole": whole}, pieces)  # each shape's kernels are chosen on first use
    (base, _), (full, _) = in_turns({"bare": bare, "whole": whole}, pieces).values()
    print(
        f"Training ({'bf16' if bf16 else 'float32'}): {base / BATCHES:.2f} s a bare step, and {full / BATCHES:.2f} s "
        f"with loading, augmentation, assignment and the CRF ({full / base - 1:+.1%})"
    )


def prediction(model: Any, posts: list[ss.Post]) -> None:
    plain = copy.deepcopy(model.eval()).to(memory_format=torch.contiguous_format)
    plain.network.backbone.model.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    collate = plain.collator()

    @torch.no_grad()
    def singly(own: list[ss.Post]) -> list[ss.Post]:
        return [plain.annotate([post], plain.infer(collate([post])))[0] for post in own]

    precisions = ["32", *["bf16"] * has_fast_bf16(model.device)]
    contenders = {"one at a time": singly, **{f"ours, {p}": model.predictor(precision=p).predict for p in precisions}}
    in_turns(contenders, [posts[-16:]])
    timed = in_turns(contenders, [posts[:48], posts[48:96]])
    for name, (seconds, _) in timed.items():
        print(f"Prediction, {name}: {96 / seconds:.1f} posts/s ({timed['one at a time'][0] / seconds:.2f}×)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("data")
    args = parser.parse_args()
    announce()
    model = ss.load(args.run, device="cpu").module
    prediction(model, ss.read(args.data, "test"))
    training(model, ss.read(args.data, "train"))
    print(f"Peak memory, all together: {peak_gigabytes():.1f} GB")


if __name__ == "__main__":
    main()
