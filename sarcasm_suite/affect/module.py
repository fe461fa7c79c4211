"""The affect classifier as a LightningModule."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self, Unpack

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sarcasm_suite._utils.notices import log, log_counts
from sarcasm_suite.affect import calibration
from sarcasm_suite.affect.batches import LabelBatch, LabelCollator, speaker_of
from sarcasm_suite.affect.network import AffectNetwork
from sarcasm_suite.affect.options import AffectOptions, AffectSpec
from sarcasm_suite.affect.predictor import Classifier
from sarcasm_suite.affect.probe import fit_probe
from sarcasm_suite.core import PredictorOptions, takes
from sarcasm_suite.core.multimodal import MultimodalModule
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import SarcasmError, argument, by_caller, some, unknown
from sarcasm_suite.metrics import RecordMetric, Scores, label_metric
from sarcasm_suite.metrics.labels import ordered
from sarcasm_suite.nn import count_cuts, moved, window
from sarcasm_suite.records import Dialogue, Label, with_label
from sarcasm_suite.records.values import classes as classes_of
from sarcasm_suite.records.values import yes_or_no


class AffectClassifier(MultimodalModule[AffectOptions, AffectSpec, LabelBatch, Tensor]):
    """Labels the last turn of a dialogue.

    Its arguments are the ``--model.*`` options, which ``help()`` lists.

    Raises:
        SarcasmError: An option has a value that can't be used.

    Example:
        >>> model = ss.AffectClassifier(task="emotion")
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.DialogueDataModule("data/masac"))
        >>> model.predictor().classify("Asha: I got the job!").labels
    """

    FAMILY, ROLE, ENGINE = "affect", "classifier", "onnx"
    OPTIONS, SPEC = AffectOptions, AffectSpec
    BASELINES = ("majority", "speaker-length", "tfidf")
    network: AffectNetwork
    _is_untrained = False

    @takes(AffectOptions)
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)

    @property
    def task(self) -> str:
        return self.hparams["task"]

    @property
    def tasks(self) -> tuple[str, ...]:
        return (self.task,)

    @property
    def classes(self) -> list[Label]:
        return self.spec.classes

    @property
    def takes_optional_hints(self) -> bool:
        """Whether it reads a sarcastic turn with its explanation, and any other turn without."""
        return self.hparams["explanations"] == "optional"

    def reads_hints(self, training: bool) -> bool:
        """Whether every record must come with a generated explanation."""
        return self.options.explanations == "both" or (self.options.explanations == "train" and training)

    def annotated(self, records: Sequence[Dialogue]) -> list[Dialogue]:
        """The records that have this task's label, in one of the chosen classes."""
        wanted = self.options.classes
        words = {yes_or_no(name): name for name in wanted or (self.classes if self.has_spec else ())}
        found = [self._in_own_words(with_label(record, self.task), words) for record in records]
        found = [each for each in found if self.task in (each.labels or {})]
        return [each for each in found if not wanted or set(classes_of(self._label(each))) <= set(wanted)]

    def _in_own_words(self, record: Dialogue, words: dict[Label, Label]) -> Dialogue:
        """Readers give 0 for a word such as ``not_sarcasm``, which a model may have as its class."""
        label = (record.labels or {}).get(self.task)
        if label not in (0, 1) or label in words.values() or label not in words:
            return record
        return replace(record, labels=(record.labels or {}) | {self.task: words[label]})

    def collator(self, training: bool = False) -> LabelCollator:
        tokens = window(self.text, self.options.max_tokens)
        context, hints = self.options.context_turns, self.reads_hints(training)
        return LabelCollator(
            self.tokenizer,
            max_tokens=tokens,
            context_turns=context,
            with_hint=hints,
            task=self.task,
            classes=self.classes,
            signals=self.signals,
            training=training,
            lists=self.spec.lists,
            speakers=self.spec.speakers,
            optional_hint=self.takes_optional_hints,
        )

    def loss(self, batch: LabelBatch) -> Tensor:
        assert batch.labels is not None
        if self.spec.lists:
            counts = batch.labels.new_tensor(self.spec.class_counts)
            weights = counts.mean() / counts if self.options.class_weights else None
            return F.binary_cross_entropy_with_logits(self(batch), batch.labels, weights)
        losses = F.cross_entropy(self(batch), batch.labels, reduction="none")
        if self.options.class_weights:
            counts = losses.new_tensor(self.spec.class_counts)
            losses = losses * (counts.mean() / counts)[batch.labels]
        return losses.mean()

    def annotate(self, records: Sequence[Dialogue], outputs: Sequence[Tensor]) -> list[Dialogue]:
        predictions = []
        for record, logits in zip(records, outputs, strict=True):
            logits = self._calibrated(logits)
            chances = (logits.sigmoid() if self.spec.lists else logits.softmax(0)).tolist()
            scores = {str(name): round(chance, 4) for name, chance in zip(self.classes, chances, strict=True)}
            likely = [name for name, logit in zip(self.classes, logits, strict=True) if logit > 0]
            labels = {self.task: likely if self.spec.lists else self.choose(chances)}
            predictions.append(replace(record.unannotated(), labels=labels, scores={self.task: scores}))
        return predictions

    def choose(self, chances: Sequence[float]) -> Label:
        """Return the label for these probabilities, which are in the order of ``classes``."""
        return self.classes[int(calibration.choose(np.array(chances), self.spec.class_counts, self.spec.rarity_power))]

    def _calibrated(self, logits: Tensor) -> Tensor:
        return logits / float(self.network.temperature) + self.network.class_bias.cpu()

    def metrics(self, gold: Sequence[Dialogue]) -> list[RecordMetric]:
        own = [self.classes] if self.spec.lists else self.classes
        return [label_metric(self.task, [*own, *self._labels(gold)], sync_on_compute=False)]

    def headline(self, scores: Scores) -> float:
        return scores[f"{self.task}_macro_f1"] or 0.0

    def predictor(self, **options: Unpack[PredictorOptions]) -> Classifier[Self]:
        return Classifier(self, **options)

    def on_train_start(self) -> None:
        if self.options.probe and self._is_untrained and not self.spec.lists:
            self._probe()
        self._is_untrained = False

    @torch.no_grad()
    def _probe(self) -> None:
        train, collator = self.selected["train"], self.collator(training=True)
        records = sorted(random.Random(0).sample(train, min(self.options.probe, len(train))), key=collator.length)
        batches = [collator(records[start : start + 16]) for start in range(0, len(records), 16)]
        self.network.eval()
        with self.trainer.precision_plugin.train_step_context():
            vectors = [self.network.summary(moved(batch, self.device)).float().cpu() for batch in batches]
        self.network.train()
        if len((labels := torch.cat([batch.labels for batch in batches if batch.labels is not None])).unique()) > 1:
            penalty, speakers = self.options.probe_penalty, len(self.spec.speakers)
            fit_probe(self.network.output, torch.cat(vectors), labels, penalty, speakers)

    def _label(self, record: Dialogue) -> Label:
        return (record.labels or {})[self.task]

    def _labels(self, records: Sequence[Dialogue]) -> list[Label]:
        return list(map(self._label, records))

    def calibrate(self, records: Sequence[Dialogue], outputs: Sequence[Tensor]) -> None:
        labels = self._labels(records)
        if self.spec.lists:  # each class is a yes-or-no task, and they share the temperature
            logits = torch.stack(list(outputs)).flatten()
            wanted = np.array([int(name in classes_of(each)) for each in labels for name in self.classes])
            temperature, bias = calibration.calibrate(F.pad(logits[:, None], (1, 0)).numpy(), wanted, np.zeros(2))
            self.network.temperature.fill_(temperature)
            self.network.class_bias.fill_(bias[1] - bias[0])
        elif known := [row for row, each in enumerate(labels) if each in self.classes]:
            indices = np.array([self.classes.index(labels[row]) for row in known])
            skew = np.log(self.spec.class_counts) * self.options.class_weights  # what the weights took away
            logits = torch.stack(list(outputs))[known]
            temperature, bias = calibration.calibrate(logits.numpy(), indices, skew - skew.mean())
            self.network.temperature.fill_(temperature)
            self.network.class_bias.copy_(torch.from_numpy(bias))
            if self.options.class_weights and len(self.classes) > 2:
                chances = self._calibrated(logits).softmax(1).numpy()
                self.spec.rarity_power = calibration.best_rarity_power(chances, indices, self.spec.class_counts)

    def class_counts(self, data: RecordDataModule) -> Counter[Label]:
        """How often each class occurs in the training split. Fails if there aren't two."""
        train = data.splits.get("train", [])
        counts = Counter(name for each in self._labels(self.gold(train)) for name in classes_of(each))
        tasks = {task for record in train for task in record.labels or {}}
        if not counts and tasks and self.task not in tasks:
            raise unknown(argument("model.task", None), self.task, tasks)
        words = [name for name in counts if isinstance(name, str)]
        if words and counts.keys() - set(words) == {0, 1} and not self.options.classes:
            ids = [record.id for record in self.gold(train) if self._label(record) in words]
            raise SarcasmError(
                f"{self.task} is 0 or 1, but also {some(map(repr, words))} (ids {some(ids)}). Correct those, or "
                f"choose with {argument('model.classes', [0, 1])}."
            )
        if len(counts) < 2:
            raise SarcasmError(
                f"A classifier needs two classes of {self.task} in the train split; it has {some(counts) or 'none'}. "
                "For WITS, `sarcasm data build-affect` makes a labelled set."
            )
        return counts

    def inspect(self, data: RecordDataModule) -> AffectSpec:
        counts, text = self.class_counts(data), self.describe_text()
        classes = ordered(counts)
        log.info(f"Classes of {self.task}: {some((f'{name} ({counts[name]:,})' for name in classes), 20)}.")
        modalities = self.describe_modalities(train := self.annotated(data.splits["train"]), text)
        lists = any(
            isinstance(each, list) for own in data.splits.values() for each in self._labels(self.annotated(own))
        )
        sizes = [counts[name] for name in classes]
        spec = AffectSpec(text=text, modalities=modalities, classes=classes, class_counts=sizes, lists=lists)
        source = self.start_from
        if source and source.task == self.task and source.classes == classes and not lists and not modalities:
            spec.in_parts, spec.sentence_rule = source.spec.in_parts, source.spec.sentence_rule
            if self.reads_hints(training=False):  # every part would need an explanation of its own
                spec.in_parts, spec.sentence_rule = False, None
        if self.options.speakers:
            spec.speakers = sorted(name for name, n in Counter(map(speaker_of, train)).items() if name and n > 1)
            if not spec.speakers:
                option = argument("model.speakers", None)
                log.warning(f"No named speaker has two training turns, so {option} has nothing to learn.")
        return spec

    @property
    def annotation(self) -> str:
        return f"a label for {self.task}" + (f" among {some(self.options.classes)}" if self.options.classes else "")

    def check_split(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        if self.reads_hints(split == "train") and any(record.hint is None for record in records):
            remedy = by_caller("pass --explainer RUN", python="add them with sarcasm_suite.pipeline.with_hints")
            raise SarcasmError(
                f"{argument('model.explanations', self.options.explanations)} needs generated explanations: {remedy}. "
                "Gold explanations would give the label away."
            )
        if split == "train" and not self.spec.lists and any(isinstance(each, list) for each in self._labels(records)):
            raise SarcasmError(
                "This model gives one class, and these labels are lists. Fine-tune it with `sarcasm fit --init`."
            )
        present = {name for each in self._labels(records) for name in classes_of(each)}
        if unseen := ordered(present - set(self.classes)):
            if split == "train":
                raise SarcasmError(f"This model has no class {some(unseen)}. Fine-tune it with `sarcasm fit --init`.")
            log.warning(f"The {split} split has classes that training lacks, which count as mistakes: {some(unseen)}.")
        if absent := ordered(set(self.classes) - present):
            log.warning(f"The {split} split has no record of the class {some(absent)}, so its scores don't cover it.")
        if split == "train":
            collator = self.collator(training=True)
            log_counts(count_cuts((collator.fit(record)[0] for record in records), collator.max_tokens))
        return super().check_split(records, split)

    def build(self, pretrained: bool) -> AffectNetwork:
        self._is_untrained = pretrained
        encoder = self.build_text_network(pretrained)
        network = AffectNetwork(
            encoder, len(self.classes), self.options.dropout, self.fusion_plan(), len(self.spec.speakers)
        )
        self.set_statistics(network)
        return network

    def stale_weights(self, source: Self) -> tuple[str, ...]:
        same = self.task == source.task and [*map(yes_or_no, self.classes)] == [*map(yes_or_no, source.classes)]
        same &= (self.spec.lists, self.spec.speakers) == (source.spec.lists, source.spec.speakers)
        stale = super().stale_weights(source)
        return stale if same else (*stale, "output.", "temperature", "class_bias")
