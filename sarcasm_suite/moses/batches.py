"""Dialogues to MOSES's batches, padded to the longest of each batch and no further."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sarcasm_suite.data import Dialogue
from sarcasm_suite.features.pronunciation import find_words
from sarcasm_suite.features.store import CLIP_MODALITIES, FeatureStore, Origin
from sarcasm_suite.nn import Fitted, Line, Tokenizer, fit_dialogue, padded

NO_LABEL = -100


class Clips(NamedTuple):
    """The clips of those dialogues that have one."""

    rows: Tensor  # [clip], each clip's place in the batch
    frames: Tensor  # [clip, frame, feature]
    mask: Tensor  # [clip, frame]


class Spoken(NamedTuple):
    """Each word's pronunciation, repeated for its sub-words."""

    vectors: Tensor  # [batch, token, feature]
    mask: Tensor  # [batch, token]; false for punctuation, special tokens and padding


class DialogueBatch(NamedTuple):
    ids: Tensor  # [batch, token]
    mask: Tensor  # [batch, token]
    clips: dict[str, Clips]
    spoken: Spoken | None = None
    labels: Tensor | None = None  # [batch, explanation token], NO_LABEL for padding


@dataclass
class DialogueCollator:
    """The input is the context, a separator, and the last turn."""

    tokenizer: Tokenizer
    store: FeatureStore
    origins: Mapping[str, Origin]
    source_tokens: int
    target_tokens: int
    end_token: int
    training: bool = False

    def fit(self, dialogue: Dialogue) -> Fitted:
        special = len(self.tokenizer.prefix) + 1 + len(self.tokenizer.suffix)
        return fit_dialogue(dialogue, self.tokenizer, self.source_tokens - special)

    def length(self, record: Dialogue) -> int:
        fitted = self.fit(record)
        return sum(len(line.pieces.ids) for line in (*fitted.context, fitted.last))

    def __call__(self, records: list[Dialogue]) -> DialogueBatch:
        sources = [self._source(record) for record in records]
        ids, mask = self.tokenizer.batch([[id for id, _ in source] for source in sources])
        clips = {name: self._clips(records, name) for name in CLIP_MODALITIES if name in self.origins}
        return DialogueBatch(
            ids,
            mask,
            {name: found for name, found in clips.items() if found is not None},
            self._spoken(sources) if "pronunciation" in self.origins else None,
            self.labels(records) if self.training else None,
        )

    def labels(self, records: Sequence[Dialogue]) -> Tensor:
        rows = [self.tokenizer.pieces(record.explanation or "").ids for record in records]
        return padded([[*row, self.end_token][: self.target_tokens] for row in rows], NO_LABEL)

    def _source(self, dialogue: Dialogue) -> list[tuple[int, str | None]]:
        """Each token, with the word that it is part of."""
        fitted = self.fit(dialogue)
        prefix, suffix = ([(id, None) for id in ids] for ids in (self.tokenizer.prefix, self.tokenizer.suffix))
        context = [token for line in fitted.context for token in _with_words(line)]
        return [*prefix, *context, (self.end_token, None), *_with_words(fitted.last), *suffix]

    def _spoken(self, sources: list[list[tuple[int, str | None]]]) -> Spoken:
        shape = (len(sources), max(map(len, sources)))
        vectors, mask = np.zeros((*shape, self.origins["pronunciation"].width), np.float32), np.zeros(shape, bool)
        for row, source in enumerate(sources):
            for column, (_, word) in enumerate(source):
                if word and (vector := self.store.pronouncer(word)) is not None:
                    vectors[row, column], mask[row, column] = vector, True
        return Spoken(torch.from_numpy(vectors), torch.from_numpy(mask))

    def _clips(self, records: list[Dialogue], modality: str) -> Clips | None:
        found = [self.store.frames(record, modality, self.origins[modality]) for record in records]
        clips = {row: torch.from_numpy(frames.values) for row, frames in enumerate(found) if frames is not None}
        if not clips:
            return None
        mask = padded([[1] * len(clip) for clip in clips.values()], 0).bool()
        return Clips(torch.tensor(list(clips)), pad_sequence(list(clips.values()), batch_first=True), mask)


def _with_words(line: Line) -> list[tuple[int, str | None]]:
    words = list(find_words(line.text))
    ends = [end for _, end, _ in words]
    tokens = []
    for id, (start, end) in zip(*line.pieces, strict=True):
        index = bisect_right(ends, start)
        tokens.append((id, words[index][2] if index < len(words) and words[index][0] < end else None))
    return tokens
