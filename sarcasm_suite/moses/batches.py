"""Dialogues to MOSES's batches, padded to the longest of each batch and no further."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from sarcasm_suite.nn import Fitted, Tokenizer, fit_dialogue, padded
from sarcasm_suite.nn.signals import Clips, Signals, Source, Spoken, wordless
from sarcasm_suite.records import Dialogue

NO_LABEL = -100

# Around the turns in a decoder-only model's prompt. Stored models depend on them.
_HEADING, _CUE = "Sarcasm:\n", "\nMeaning:"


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
    signals: Signals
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
        labels = self.labels(records) if self.training else None
        return DialogueBatch(ids, mask, self.signals.clips(records), self.signals.spoken(sources), labels)

    def labels(self, records: Sequence[Dialogue]) -> Tensor:
        rows = [self.tokenizer.pieces(record.explanation or "").ids for record in records]
        return padded([[*row, self.end_token][: self.target_tokens] for row in rows], NO_LABEL)

    def _source(self, dialogue: Dialogue) -> Source:
        fitted, tokens = self.fit(dialogue), self.signals.tokens
        before = [*wordless(self.tokenizer.prefix), *tokens(*fitted.context), (self.end_token, None)]
        return [*before, *tokens(fitted.last), *wordless(self.tokenizer.suffix)]


class PromptCollator(DialogueCollator):
    """For a decoder-only model, the input is a heading, each turn on its own line, and a cue for the meaning."""

    def fit(self, dialogue: Dialogue) -> Fitted:
        fixed = [*self.tokenizer.prefix, *self._ids(_HEADING), *self._ids(_CUE)]
        return fit_dialogue(dialogue, self.tokenizer, self.source_tokens - len(fixed), between=len(self._ids("\n")))

    def length(self, record: Dialogue) -> int:
        """In training, the explanation is in the same row as the prompt."""
        return super().length(record) + (len(self._ids(record.explanation or "")) if self.training else 0)

    def _source(self, dialogue: Dialogue) -> Source:
        fitted = self.fit(dialogue)
        context = [id for line in fitted.context for id in (*line.pieces.ids, *self._ids("\n"))]
        prompt = [*self.tokenizer.prefix, *self._ids(_HEADING), *context, *fitted.last.pieces.ids, *self._ids(_CUE)]
        return wordless(prompt)

    def _ids(self, text: str) -> list[int]:
        return self.tokenizer.pieces(text).ids
