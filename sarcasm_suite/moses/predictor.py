"""Raw dialogues to explanations."""

import os
from collections import Counter
from collections.abc import Mapping
from contextvars import copy_context
from dataclasses import replace

import torch
from torch import Tensor, nn

from sarcasm_suite._utils.files import digest
from sarcasm_suite.core import M, Predictor
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import DialogueInput, make_dialogue
from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.moses.decoding import Search
from sarcasm_suite.nn import count_cuts, window
from sarcasm_suite.nn.blocks import OPENINGS
from sarcasm_suite.records import Broken, Dialogue, Record, as_dialogue


class Explainer(Predictor[M]):
    """Explains the last turn of a dialogue, as if it were sarcastic.

    Example:
        >>> explainer = ss.load("runs/moses")
        >>> explainer.explain("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.").explanation

    With ``details`` set, each prediction has ``gates``: the mean opening, from 0 to 1, of each modality's GIF gates.
    """

    _decoding: Mapping[str, float] = {}

    @property
    def decoding(self) -> Mapping[str, float]:
        """The changes to the model's own search, as in ``{"beams": 1}``."""
        return self._decoding

    @decoding.setter
    def decoding(self, changes: Mapping[str, float]) -> None:
        search = self.running.search.changed(changes)
        if search.max_tokens > (most := window(self.running.text, search.max_tokens)):
            raise SarcasmError(f"decoding.max_tokens is {search.max_tokens}, and this model writes {most} at most.")
        if search.consensus and self.engine != "torch":
            raise SarcasmError(
                f"{self.engine} has no consensus decoding. Give `decoding` to ss.load, which sees to that."
            )
        self._decoding = dict(changes)

    @property
    def search(self) -> Search:
        return self.running.search.changed(self.decoding)

    @property
    def identity(self) -> str | None:
        own = super().identity
        return own if own is None or self.search == self.running.search else f"{own}-{digest(vars(self.search))[:8]}"

    def explain(
        self,
        dialogue: DialogueInput,
        *,
        audio: str | os.PathLike[str] | None = None,
        video: str | os.PathLike[str] | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> Dialogue:
        """Explain the last turn of one dialogue.

        Args:
            dialogue: ``Name: words`` lines, a list of turns, or a record.
            audio: A media or array file.
            video: A media or array file. Its sound track is the audio, unless ``audio`` is given.
            start: Where in the media the dialogue starts, in seconds.
            end: Where it ends.

        Returns:
            The dialogue, with its ``explanation``.

        Raises:
            SarcasmError: The dialogue is empty, or its media can't be read.
        """
        return self.predict([make_dialogue(dialogue, audio=audio, video=video, start=start, end=end)])[0]

    def _prepare(self, records: list[Record], remarks: Counter[str]) -> list[Dialogue | Broken]:
        dialogues, collator = list(map(as_dialogue, records)), self.running.collator()
        remarks.update(count_cuts(map(collator.fit, dialogues), collator.source_tokens))
        return self.running.with_media_checked(dialogues, remarks, "explained")

    def _run(self, records: list[Dialogue], batch: DialogueBatch, *options: object) -> list[Dialogue]:
        openings: list[tuple[nn.Module, Tensor]] = []
        context = copy_context()
        if self.details:
            context.run(OPENINGS.set, openings)
        predictions = self.running.annotate(records, context.run(self.running.infer, batch, self.search))
        paths = {block: path.split(".") for path, block in self.running.network.named_modules()} if openings else {}
        for name in self.running.origins:
            if own := [opening.mean(-1) for block, opening in openings if name in paths[block]]:
                means = ((torch.stack(own).mean(0) * batch.mask).sum(1) / batch.mask.sum(1)).tolist()
                for row in batch.clips[name].rows.tolist() if name in batch.clips else range(len(records)):
                    gates = (predictions[row].gates or {}) | {name: round(means[row], 4)}
                    predictions[row] = replace(predictions[row], gates=gates)
        return predictions
