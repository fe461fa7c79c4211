"""Dialogues to the classifier's batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from sarcasm_suite.nn import Fitted, Tokenizer, fit_dialogue, padded
from sarcasm_suite.nn.signals import Clips, Signals, Source, Spoken, wordless
from sarcasm_suite.records import Dialogue, Label, values


class LabelBatch(NamedTuple):
    ids: Tensor  # [batch, token]
    mask: Tensor  # [batch, token]
    focus: Tensor  # [batch, token]: the last turn's tokens
    labels: Tensor | None = None  # [batch], or [batch, class] where labels are lists
    clips: dict[str, Clips] | None = None
    spoken: Spoken | None = None
    speaker: Tensor | None = None  # [batch, known speaker]: one-hot, and all zero for a stranger


def speaker_of(dialogue: Dialogue) -> str:
    return dialogue.turns[-1].speaker.casefold()


@dataclass
class LabelCollator:
    """The input is the context, the last turn and the ``hint``, with separators between.

    The last turn and the hint come first in the budget, and the context gets what is left. A record's own
    ``explanation`` is never read.
    """

    tokenizer: Tokenizer
    max_tokens: int
    context_turns: int | None
    with_hint: bool
    task: str
    classes: Sequence[Label]
    signals: Signals
    training: bool = False
    lists: bool = False
    speakers: Sequence[str] = ()
    optional_hint: bool = False  # whether a hint is read where there is one

    def fit(self, dialogue: Dialogue) -> tuple[Fitted, list[int]]:
        """The turns that fit, and the hint's tokens with their separator."""
        tokenizer = self.tokenizer
        room = self.max_tokens - len(tokenizer.prefix) - len(tokenizer.middle) - len(tokenizer.suffix)
        hint = []
        if self.with_hint or (self.optional_hint and dialogue.hint):
            hint = [*tokenizer.middle, *tokenizer.pieces(dialogue.hint or "").ids][: room // 2]
        turns = dialogue.turns if self.context_turns is None else dialogue.turns[-self.context_turns - 1 :]
        return fit_dialogue(Dialogue(turns), tokenizer, room - len(hint)), hint

    def length(self, record: Dialogue) -> int:
        return len(self._row(record)[0])

    def __call__(self, records: list[Dialogue]) -> LabelBatch:
        rows, focus = zip(*map(self._row, records), strict=True)
        labels = torch.tensor(list(map(self._wanted, records))) if self.training else None
        ids, mask = self.tokenizer.batch([[id for id, _ in row] for row in rows])
        clips, spoken = self.signals.clips(records), self.signals.spoken(rows)
        who = [[float(name == known) for known in self.speakers] for name in map(speaker_of, records)]
        speaker = torch.tensor(who) if self.speakers else None
        return LabelBatch(ids, mask, padded(focus, 0).bool(), labels, clips, spoken, speaker)

    def _wanted(self, record: Dialogue) -> int | list[float]:
        label = (record.labels or {})[self.task]
        return (
            [float(name in values.classes(label)) for name in self.classes] if self.lists else self.classes.index(label)
        )

    def _row(self, dialogue: Dialogue) -> tuple[Source, list[int]]:
        (fitted, hint), tokenizer = self.fit(dialogue), self.tokenizer
        before = [*wordless(tokenizer.prefix), *self.signals.tokens(*fitted.context), *wordless(tokenizer.middle)]
        last, after = self.signals.tokens(fitted.last), wordless([*hint, *tokenizer.suffix])
        return [*before, *last, *after], [0] * len(before) + [1] * len(last) + [0] * len(after)
