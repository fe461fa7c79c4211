"""The audio, video and pronunciation of a batch of dialogues."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sarcasm_suite.features.pronunciation import find_words
from sarcasm_suite.features.store import CLIP_MODALITIES, FeatureStore, Origin
from sarcasm_suite.nn.dialogue_text import Line
from sarcasm_suite.nn.pretrained import padded
from sarcasm_suite.records import Dialogue

Source = list[tuple[int, str | None]]  # each token, with the word that it is part of


class Clips(NamedTuple):
    """The clips of those dialogues that have one."""

    rows: Tensor  # [clip], each clip's place in the batch
    frames: Tensor  # [clip, frame, feature]
    mask: Tensor  # [clip, frame]


class Spoken(NamedTuple):
    """Each word's pronunciation, repeated for its sub-words."""

    vectors: Tensor  # [batch, token, feature]
    mask: Tensor  # [batch, token]; false for punctuation, special tokens and padding


@dataclass
class Signals:
    """Collates the modalities in ``origins``."""

    store: FeatureStore
    origins: Mapping[str, Origin]

    def clips(self, records: Sequence[Dialogue]) -> dict[str, Clips]:
        found = {name: self._clips(records, name) for name in CLIP_MODALITIES if name in self.origins}
        return {name: clips for name, clips in found.items() if clips is not None}

    def spoken(self, sources: Sequence[Source]) -> Spoken | None:
        if "pronunciation" not in self.origins:
            return None
        shape = (len(sources), max(map(len, sources)))
        vectors, mask = np.zeros((*shape, self.origins["pronunciation"].width), np.float32), np.zeros(shape, bool)
        for row, source in enumerate(sources):
            for column, (_, word) in enumerate(source):
                if word and (vector := self.store.pronouncer(word)) is not None:
                    vectors[row, column], mask[row, column] = vector, True
        return Spoken(torch.from_numpy(vectors), torch.from_numpy(mask))

    def tokens(self, *lines: Line) -> Source:
        """The lines' tokens, with their words if those are needed."""
        tokens: Source = []
        for line in lines:
            words = list(find_words(line.text)) if "pronunciation" in self.origins else []
            ends = [end for _, end, _ in words]
            for id, (start, end) in zip(*line.pieces, strict=True):
                index = bisect_right(ends, start)
                tokens.append((id, words[index][2] if index < len(words) and words[index][0] < end else None))
        return tokens

    def _clips(self, records: Sequence[Dialogue], modality: str) -> Clips | None:
        found = [self.store.frames(record, modality, self.origins[modality]) for record in records]
        clips = {row: torch.from_numpy(frames.values) for row, frames in enumerate(found) if frames is not None}
        if not clips:
            return None
        mask = padded([[1] * len(clip) for clip in clips.values()], 0).bool()
        return Clips(torch.tensor(list(clips)), pad_sequence(list(clips.values()), batch_first=True), mask)


def wordless(ids: Sequence[int]) -> Source:
    return [(id, None) for id in ids]
