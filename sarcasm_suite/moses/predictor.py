"""Raw dialogues to explanations."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from sarcasm_suite.data.inputs import DialogueInput, make_dialogue
from sarcasm_suite.data.records import Dialogue, as_dialogue
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.features.store import CLIP_MODALITIES
from sarcasm_suite.features.survey import survey
from sarcasm_suite.moses.batches import DialogueBatch
from sarcasm_suite.moses.blocks import GIF
from sarcasm_suite.moses.module import MOSES
from sarcasm_suite.training.dialogue_text import count_cuts
from sarcasm_suite.training.predictor import Predictor


class Explainer(Predictor[MOSES]):
    """Explains the last turn of a dialogue, as if it were sarcastic.

    Example:
        >>> explainer = ss.load("runs/moses")
        >>> explainer.explain("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.").explanation

    With ``details`` set, each prediction has ``gates``: the mean opening, from 0 to 1, of each modality's GIF gates.
    """

    PRECISIONS = ("32", "bf16", "int8")
    BATCH_SIZE = 32

    def __init__(self, module: MOSES, **options: Any) -> None:
        super().__init__(module, **options)
        if self.precision == "int8" and module.device.type != "cpu":
            raise SarcasmError("int8 runs on the CPU. Pass --device cpu, or use --precision bf16.")
        module.store.frame_encoder.device = module.device

    def explain(
        self,
        dialogue: DialogueInput,
        *,
        audio: str | os.PathLike[str] | None = None,
        video: str | os.PathLike[str] | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> Dialogue:
        """Return the dialogue with its ``explanation``.

        Args:
            dialogue: ``Name: words`` lines, a list of turns, or a record.
            audio: A media or array file.
            video: A media or array file. Its sound track is the audio, unless ``audio`` is given.
            start: Where in the media the dialogue starts, in seconds.
            end: Where it ends.
        """
        return self.predict([make_dialogue(dialogue, audio=audio, video=video, start=start, end=end)])[0]

    def _prepare(self, records: list[Any], remarks: Counter[str]) -> list[Any]:
        dialogues, origins = list(map(as_dialogue, records)), self.module.origins
        collator = self.module.collator()
        remarks.update(count_cuts(map(collator.fit, dialogues), collator.source_tokens))
        numbered = [replace(dialogue, id=str(index)) for index, dialogue in enumerate(dialogues)]
        found = survey(self.module.store, numbered, origins, origins)
        for name in CLIP_MODALITIES:
            if name in origins:
                remarks[f"Dialogues explained without {name}"] += (
                    len(records) - found.coverage[name] - len(found.broken)
                )
        if not origins.keys() & set(CLIP_MODALITIES):
            ignored = sum(bool(dialogue.audio or dialogue.video) for dialogue in dialogues)
            remarks["Dialogues whose media this model ignores, as it was trained without any"] += ignored
        broken = {int(each.id): replace(each, id=dialogues[int(each.id)].id) for each in found.broken}
        return [broken.get(index, dialogue) for index, dialogue in enumerate(dialogues)]

    def _run(self, records: list[Dialogue], batch: DialogueBatch) -> list[Dialogue]:
        with self._watching_gates(batch) as gates:
            predictions = self.module.annotate(records, self.module.infer(batch, self._linears))
        for name, openings in gates.items():
            rows = batch.clips[name].rows.tolist() if name in batch.clips else range(len(records))
            means = torch.stack(openings).mean(0).tolist()
            for row in rows:
                predictions[row].extra.setdefault("gates", {})[name] = round(means[row], 4)
        return predictions

    @contextmanager
    def _watching_gates(self, batch: DialogueBatch) -> Iterator[dict[str, list[Tensor]]]:
        """Collects, for each modality, every GIF gate's mean over each dialogue's tokens."""
        gates: dict[str, list[Tensor]] = {}

        def record(name: str, _gate: Any, _inputs: Any, opening: Tensor) -> None:
            gates.setdefault(name, []).append((opening.mean(-1) * batch.mask).sum(1) / batch.mask.sum(1))

        with ExitStack() as hooks:
            for path, block in self.module.network.named_modules() if self.details else ():
                for name in self.module.origins.keys() & path.split(".") if isinstance(block, GIF) else ():
                    hooks.enter_context(block.gate.register_forward_hook(partial(record, name)))
            yield gates
