"""The places in a picture that could be a target: the whole of it, each object, and runs and blocks of words."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sarcasm_suite.msti.proposals import Proposals, Written
from sarcasm_suite.msti.words import split_words

FACTS = 24
_MOST_WORDS = 80  # of a picture. Beyond that its smallest lines are left out
_RUN_WORDS, _BLOCK_LINES = 5, 4
_WHOLE, _OBJECT, _RUN, _BLOCK = range(4)


class Regions(NamedTuple):
    """Those of one picture or, with a leading ``picture`` axis, of a batch."""

    corners: Tensor  # [region, 4], as shares of the picture
    facts: Tensor  # [region, FACTS]: kind, place, size, score, and words shared with the post
    looks: Tensor  # [object, feature]: DETR's vectors. Those regions come first
    words: Tensor  # [region, picture word], bool: the words that each holds
    mask: Tensor  # [region]
    texts: list  # for each region, its words as they were read, or None


def picture_words(found: Proposals) -> list[list[Written]]:
    """The lines that are used, in their order."""
    tallest = sorted(range(len(found.lines)), key=lambda n: -_height(found.lines[n]))
    totals = accumulate(len(found.lines[n]) for n in tallest)
    kept = {n for n, total in zip(tallest, totals, strict=True) if total <= _MOST_WORDS}
    return [line for n, line in enumerate(found.lines) if n in kept]


def word_form(text: str) -> str:
    """What the encoder reads: as of a post, without the punctuation before the word."""
    forms = [word.form for word in split_words(text)]
    return " ".join(forms[next((n for n, form in enumerate(forms) if any(map(str.isalnum, form))), 0) :])


def make_regions(found: Proposals, post: str) -> Regions:
    lines = picture_words(found)
    words = [word for line in lines for word in line]
    starts = [0, *accumulate(map(len, lines))]
    groups = [*((_RUN, own) for own in _runs(starts)), *((_BLOCK, own) for own in _blocks(lines, starts))]
    objects = len(found.objects)
    kinds = np.array([_WHOLE, *[_OBJECT] * (objects - 1), *(kind for kind, _ in groups)])
    holds = np.zeros((len(kinds), len(words)), bool)
    for row, (_, own) in enumerate(groups, objects):
        holds[row, own] = True

    boxes = np.array([word.corners for word in words]).reshape(-1, 4)
    around = [[*boxes[own, :2].min(0), *boxes[own, 2:].max(0)] for _, own in groups]
    corners = np.concatenate([found.objects[:, :4], np.reshape(around, (-1, 4))])
    sides, number = (corners[:, 2:] - corners[:, :2]).clip(1e-3), holds.sum(1)
    said = {word.form for word in split_words(post)}
    heights = boxes[:, 3] - boxes[:, 1]

    def mean(values: Sequence[float]) -> np.ndarray:
        return holds @ np.asarray(values, float) / number.clip(1)

    of_picture = [math.log1p(len(words)) / 2, (heights * (boxes[:, 2] - boxes[:, 0])).sum(), math.log(found.aspect)]
    facts = [
        *np.eye(4)[kinds].T,
        *(2 * corners - 1).T,
        *sides.T,
        *(np.log(sides).T / 2 + 1),
        np.r_[found.objects[:, 4], mean([word.score for word in words])[objects:]],
        np.r_[1 / np.arange(objects).clip(1), np.zeros(len(groups))],  # an object's rank
        np.log1p(number),
        number == 1,
        number / max(len(words), 1),
        mean(heights / heights.max(initial=1e-3)),
        mean([len(form := word_form(word.text).split(" ")[0]) > 2 and form in said for word in words]),
        holds[:, starts[:-1]].any(1),
        holds[:, [start - 1 for start in starts[1:]]].any(1),
        *(np.full(len(kinds), value) for value in of_picture),
    ]
    return Regions(
        torch.tensor(corners, dtype=torch.float32),
        torch.tensor(np.stack(facts, axis=1), dtype=torch.float32),
        torch.tensor(found.objects[:, 5:]),
        torch.from_numpy(holds),
        torch.ones(len(kinds), dtype=torch.bool),
        [None] * objects + [" ".join(words[n].text for n in own) for _, own in groups],
    )


def stack_regions(each: Sequence[Regions]) -> Regions:
    most = max(own.words.shape[1] for own in each)
    wide = [own._replace(words=torch.nn.functional.pad(own.words, (0, most - own.words.shape[1]))) for own in each]
    *tensors, texts = zip(*wide, strict=True)
    corners, facts, looks, words, mask = (pad_sequence(list(own), batch_first=True) for own in tensors)
    return Regions(corners, facts, looks, words, mask, list(texts))


def _runs(starts: Sequence[int]) -> Iterator[list[int]]:
    """Up to five words within a line, or all to its end."""
    for first, end in pairwise(starts):
        for start in range(first, end):
            for stop in sorted({*range(start + 1, min(start + _RUN_WORDS, end) + 1), end}):
                yield list(range(start, stop))


def _blocks(lines: Sequence[Sequence[Written]], starts: Sequence[int]) -> Iterator[list[int]]:
    """Lines that stand right under each other: up to four, or all to the last."""
    below = [next((m for m in range(n + 1, len(lines)) if _follows(own, lines[m])), 0) for n, own in enumerate(lines)]
    for top in range(len(lines)):
        chain = [top]
        while following := below[chain[-1]]:
            chain.append(following)
            if len(chain) <= _BLOCK_LINES or not below[following]:
                yield [word for n in chain for word in range(starts[n], starts[n + 1])]


def _follows(upper: Sequence[Written], lower: Sequence[Written]) -> bool:
    gap = lower[0].corners[1] - upper[0].corners[3]
    overlap = min(upper[-1].corners[2], lower[-1].corners[2]) - max(upper[0].corners[0], lower[0].corners[0])
    return overlap > 0 and abs(gap) < 0.8 * min(_height(upper), _height(lower))


def _height(line: Sequence[Written]) -> float:
    return line[0].corners[3] - line[0].corners[1]
