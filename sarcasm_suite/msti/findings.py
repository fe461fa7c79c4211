"""The network's output for each post, to targets and boxes; and the two thresholds that validation sets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.metrics import TargetScores
from sarcasm_suite.metrics.boxes import match
from sarcasm_suite.msti.taggers import BiLSTMCRF, LinearTagger
from sarcasm_suite.msti.words import OUTSIDE, split_words, to_spans
from sarcasm_suite.nn import padded
from sarcasm_suite.records import Box, Post, Span

_BIASES = sorted((step / 4 for step in range(-4, 13)), key=abs)  # of equals, the smallest wins


class Finding(NamedTuple):
    """One post's output, on the CPU."""

    emissions: Tensor | None = None  # [word, tag]
    boxes: Tensor | None = None  # [box, 5]: corners in the picture's own pixels, and scores
    attention: tuple[Tensor, Tensor] | None = None  # [5, 5] and [word]
    texts: Sequence[str | None] = ()  # the words in each box

    def as_boxes(self) -> list[Box] | None:
        if self.boxes is None:
            return None
        return [
            Box((round(x, 2), round(y, 2), round(x2, 2), round(y2, 2)), round(score, 5), {"text": text} if text else {})
            for (x, y, x2, y2, score), text in zip_longest(self.boxes.tolist(), self.texts)
        ]

    def as_attention(self, text: str) -> JsonObject:
        if self.attention is None:
            return {}
        on_blocks, on_words = (each.double().round(decimals=4).tolist() for each in self.attention)
        words = zip(split_words(text), on_words, strict=True)
        weights = [{"start": word.start, "end": word.end, "weight": weight} for word, weight in words]
        return {"attention": {"text_to_image": on_blocks, "image_to_text": weights}}


@torch.no_grad()
def find_targets(
    tagger: BiLSTMCRF | LinearTagger, posts: Sequence[Post], findings: Sequence[Finding], bias: float
) -> list[list[Span]]:
    """Decode with ``bias`` taken off the O tag, so that a higher one marks more words."""
    device, rows = tagger.output.weight.device, [each.emissions for each in findings if each.emissions is not None]
    emissions = pad_sequence(rows, batch_first=True).to(device)
    mask = padded([[1] * len(row) for row in rows], 0).bool().to(device)
    with torch.autocast(device.type, enabled=False):
        chances = (1 - tagger.marginals(emissions, mask)[..., OUTSIDE]).tolist()
        tags = tagger.decode(emissions - bias * (torch.arange(3, device=device) == OUTSIDE), mask)
    return [to_spans(post.text, split_words(post.text), *own) for post, *own in zip(posts, tags, chances, strict=True)]


def best_bias(tagger: BiLSTMCRF | LinearTagger, gold: Sequence[Post], findings: Sequence[Finding]) -> float:
    """The bias with the highest F1 plus half the exact match. The two trade off, and F1 is the one reported first."""

    def merit(bias: float) -> float:
        metric = TargetScores(sync_on_compute=False)
        found = find_targets(tagger, gold, findings, bias)
        metric.update([replace(post, targets=spans) for post, spans in zip(gold, found, strict=True)], gold)
        scores = metric.compute()
        return (scores["f1"] or 0) + scores["exact_match"] / 2

    return max(_BIASES, key=merit) if any(post.targets for post in gold) else 0.0


def best_threshold(gold: Sequence[Post], findings: Sequence[Finding]) -> float:
    """The score above which boxes have the highest F1 at IoU 0.5."""
    pairs = [
        (f.as_boxes() or [], p.boxes)
        for p, f in zip(gold, findings, strict=True)
        if None not in (p.boxes, f.as_boxes())
    ]
    ranked = sorted(
        (
            (box.score or 0.0, hit)
            for ours, theirs in pairs
            for box, hit in zip(ours, match(ours, theirs or []), strict=True)
        ),
        reverse=True,
    )
    if not any(hit for _, hit in ranked):
        return 0.5
    scores, hits = np.array(ranked).T
    cut = (hits.cumsum() / (np.arange(1, len(hits) + 1) + sum(len(theirs or []) for _, theirs in pairs))).argmax()
    return float(scores[cut] + (scores[cut + 1] if cut + 1 < len(scores) else 0)) / 2
