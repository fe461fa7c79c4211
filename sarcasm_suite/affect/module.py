"""The affect classifier as a LightningModule."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sarcasm_suite._notices import log
from sarcasm_suite.affect.batches import LabelBatch, LabelCollator
from sarcasm_suite.affect.calibration import calibrate
from sarcasm_suite.affect.network import AffectNetwork
from sarcasm_suite.data.datamodules import DialogueDataModule, RecordDataModule
from sarcasm_suite.data.names import task_name
from sarcasm_suite.data.records import Dialogue, Label
from sarcasm_suite.data.schema import with_label
from sarcasm_suite.data.values import label
from sarcasm_suite.errors import SarcasmError, require_dropout, some, unknown
from sarcasm_suite.metrics import LabelScores, RecordMetric, Scores
from sarcasm_suite.metrics.labels import ordered
from sarcasm_suite.training import pretrained as transformer
from sarcasm_suite.training.dialogue_text import count_cuts
from sarcasm_suite.training.module import TaskModule
from sarcasm_suite.training.predictor import report

if TYPE_CHECKING:
    from sarcasm_suite.affect.predictor import Classifier


class AffectClassifier(TaskModule):
    """Labels the last turn of a dialogue.

    Example:
        >>> model = ss.AffectClassifier(task="emotion")
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.DialogueDataModule("data/masac"))
        >>> model.predictor().classify("Asha: I got the job!").labels
    """

    KIND = "affect"
    DATA = DialogueDataModule
    network: AffectNetwork

    def __init__(
        self,
        text_encoder: str = "FacebookAI/roberta-base",
        *,
        task: str = "sarcasm",
        classes: list[int | str] | None = None,
        explanations: Literal["none", "train", "both"] = "none",
        pretrained: bool = True,
        freeze_text: float = 0.0,
        lora_rank: int = 0,
        architecture: dict[str, Any] | None = None,
        max_tokens: int = 256,
        context_turns: int | None = None,
        class_weights: bool = False,
        dropout: float = 0.1,
        lr: float = 3e-4,
        pretrained_lr: float = 3e-5,
        lora_lr: float = 5e-4,
        weight_decay: float = 0.01,
        warmup: float = 0.08,
        schedule: Literal["linear", "constant"] = "linear",
        spec: dict[str, Any] | None = None,
    ) -> None:
        """The network is built in ``setup()``, for the classes that the data has.

        Args:
            text_encoder: A transformers encoder: a name on the Hugging Face hub, or a folder.
            task: The key of the records' labels to learn: sarcasm, humour, emotion or your own.
            classes: Use only the records of these classes. By default, all.
            explanations: When the classifier reads a generated explanation: never, in training only, or always.
            pretrained: Start from the encoder's weights. Otherwise only its shape and tokenizer are used.
            freeze_text: The share of the encoder's layers, from the embeddings up, that isn't trained.
            lora_rank: Above 0, the layers that aren't frozen learn LoRA adapters of this rank, not their own weights.
            architecture: Changes to the encoder's config, as in {hidden_dropout_prob: 0.2}.
            max_tokens: A longer input loses its oldest turns.
            context_turns: The most turns before the last one that are read. By default, all that fit.
            class_weights: Weigh each class in the loss by the inverse of its share. Calibration undoes the skew.
            dropout: Dropout before the output layer.
            lr: The learning rate of new weights.
            pretrained_lr: The learning rate of the encoder.
            lora_lr: The learning rate of the adapters.
            weight_decay: AdamW's weight decay.
            warmup: The share of steps over which the learning rate rises.
            schedule: After the warm-up, the rate falls to zero or stays.
            spec: What a trained model learned of its data. Filled in by setup().
        """
        task, classes = task_name(task), classes and [label(each) for each in classes]
        super().__init__(**{name: value for name, value in locals().items() if name not in ("self", "__class__")})
        require_dropout(dropout=dropout)
        if max_tokens < 16 or (context_turns or 0) < 0:
            raise SarcasmError("max_tokens must be at least 16, and context_turns at least 0.")
        if explanations not in (setups := ("none", "train", "both")):
            raise unknown("setup of explanations", explanations, setups)
        if self.spec:
            self.network = self._build(pretrained=False)

    @property
    def task(self) -> str:
        return self.options.task

    @property
    def tasks(self) -> tuple[str, ...]:
        return (self.task,)

    @property
    def classes(self) -> list[Label]:
        return self.spec["classes"]

    def reads_hints(self, training: bool) -> bool:
        return self.options.explanations == "both" or (self.options.explanations == "train" and training)

    def _annotated(self, records: Sequence[Any]) -> list[Any]:
        """The records that have this task's label, in one of the chosen classes."""
        found = (with_label(record, self.task) for record in records)
        wanted = self.options.classes
        return [r for r in found if self.task in (r.labels or {}) and (not wanted or r.labels[self.task] in wanted)]

    def collator(self, training: bool = False) -> LabelCollator:
        tokens = transformer.window(self.spec["text"], self.options.max_tokens)
        context, hints = self.options.context_turns, self.reads_hints(training)
        return LabelCollator(self.tokenizer, tokens, context, hints, self.task, self.classes, training)

    def loss(self, batch: LabelBatch) -> Tensor:
        assert batch.labels is not None
        losses = F.cross_entropy(self.network(batch), batch.labels, reduction="none")
        if self.options.class_weights:
            counts = losses.new_tensor(self.spec["class_counts"])
            losses = losses * (counts.mean() / counts)[batch.labels]
        return losses.mean()

    def infer(self, batch: LabelBatch) -> list[Tensor]:
        return [logits.clone() for logits in self.network(batch).cpu()]

    def annotate(self, records: Sequence[Dialogue], outputs: Sequence[Tensor]) -> list[Dialogue]:
        predictions = []
        for record, logits in zip(records, outputs, strict=True):
            logits = logits / float(self.network.temperature) + self.network.class_bias.cpu()
            chances = logits.softmax(0).tolist()
            scores = {str(name): round(chance, 4) for name, chance in zip(self.classes, chances, strict=True)}
            labels = {self.task: self.classes[logits.argmax()]}
            predictions.append(replace(record.unannotated(), labels=labels, scores={self.task: scores}))
        return predictions

    def metrics(self, gold: Sequence[Dialogue]) -> list[RecordMetric]:
        return [LabelScores(self.task, [*self.classes, *self._labels(gold)], sync_on_compute=False)]

    def headline(self, scores: Scores) -> float:
        return scores[f"{self.task}_macro_f1"]

    def predictor(self, **options: Any) -> "Classifier":
        from sarcasm_suite.affect.predictor import Classifier

        return Classifier(self, **options)

    def _labels(self, records: Sequence[Dialogue]) -> list[Label]:
        return [(record.labels or {})[self.task] for record in records]

    def _calibrate(self, records: Sequence[Dialogue], outputs: Sequence[Tensor]) -> None:
        labels = self._labels(records)
        if known := [row for row, each in enumerate(labels) if each in self.classes]:
            indices = np.array([self.classes.index(labels[row]) for row in known])
            skew = np.log(self.spec["class_counts"]) * self.options.class_weights  # what the weights took away
            temperature, bias = calibrate(torch.stack(list(outputs))[known].numpy(), indices, skew - skew.mean())
            self.network.temperature.fill_(temperature)
            self.network.class_bias.copy_(torch.from_numpy(bias))

    def class_counts(self, data: RecordDataModule) -> Counter[Label]:
        """How often each class occurs in the training split. Fails if there aren't two."""
        train = data.splits.get("train", [])
        counts = Counter(self._labels(self.gold(train)))
        tasks = {task for record in train for task in record.labels or {}}
        if not counts and tasks and self.task not in tasks:
            raise unknown("--model.task", self.task, tasks)
        words = [name for name in counts if isinstance(name, str)]
        if words and counts.keys() - set(words) == {0, 1} and not self.options.classes:
            ids = [record.id for record in self.gold(train) if record.labels[self.task] in words]
            raise SarcasmError(
                f"{self.task} is 0 or 1, but also {some(map(repr, words))} (ids {some(ids)}). Correct those, or "
                "choose with --model.classes '[0, 1]'."
            )
        if len(counts) < 2:
            raise SarcasmError(
                f"A classifier needs two classes of {self.task} in the train split; it has {some(counts) or 'none'}. "
                "For WITS, `sarcasm data build-affect` makes a labelled set."
            )
        return counts

    def _inspect(self, data: RecordDataModule) -> dict[str, Any]:
        counts, text = self.class_counts(data), self._describe_text()
        classes = ordered(counts)
        log.info(f"Classes of {self.task}: {some((f'{name} ({counts[name]:,})' for name in classes), 20)}.")
        return {"text": text, "modalities": {}, "classes": classes, "class_counts": [counts[c] for c in classes]}

    def _annotation(self) -> str:
        return f"a label for {self.task}" + (f" among {some(self.options.classes)}" if self.options.classes else "")

    def _ready(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        if self.reads_hints(split == "train") and any(record.hint is None for record in records):
            raise SarcasmError(
                f"explanations={self.options.explanations} needs generated explanations: pass --explainer RUN, or "
                "add them with sarcasm_suite.pipeline.with_hints. Gold explanations would give the label away."
            )
        present = set(self._labels(records))
        if unseen := ordered(present - set(self.classes)):
            if split == "train":
                raise SarcasmError(f"This model has no class {some(unseen)}. Fine-tune it with `sarcasm fit --init`.")
            log.warning(f"The {split} split has classes that training lacks, which count as mistakes: {some(unseen)}.")
        if absent := ordered(set(self.classes) - present):
            log.warning(f"The {split} split has no record of the class {some(absent)}, so its scores don't cover it.")
        if split == "train":
            collator = self.collator(training=True)
            report(count_cuts((collator.fit(record)[0] for record in records), collator.max_tokens))
        return records

    def _build(self, pretrained: bool) -> AffectNetwork:
        encoder = transformer.build_encoder(self.spec["text"], self._text_weights(pretrained))
        return AffectNetwork(self._tuned(encoder), len(self.classes), self.options.dropout)

    def _pretrained_rates(self) -> list[tuple[nn.Module | None, float]]:
        return [(self.network.encoder, self.options.pretrained_lr)]

    def _stale(self, source: Self) -> tuple[str, ...]:
        return (
            ()
            if (self.task, self.classes) == (source.task, source.classes)
            else ("output.", "temperature", "class_bias")
        )
