"""The LightningModule that every model extends: its hooks, and the training and scoring that call them."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic, Self, Unpack, cast

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import nn
from typing_extensions import TypeVar

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.core.described import DescribedModule, OptionsT, SpecT
from sarcasm_suite.core.optimisation import make_optimizer, make_schedule
from sarcasm_suite.core.predictor import Predictor, PredictorOptions
from sarcasm_suite.data.batching import Indexed
from sarcasm_suite.data.datamodules import Collator, RecordDataModule
from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.metrics import BY_FIELD, RecordMetric, Scores
from sarcasm_suite.nn import bases
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.records import Record, Records, entities, text_key

# A subclass may name these, for type checkers: its kind of record, its batch, and its output for one record.
RecordT = TypeVar("RecordT", bound=Record, default=Any)
BatchT = TypeVar("BatchT", default=Any)
OutputT = TypeVar("OutputT", default=Any)


class TaskModule(DescribedModule[OptionsT, SpecT], ABC, Generic[OptionsT, SpecT, RecordT, BatchT, OutputT]):
    """Training steps, optimisers and scoring, around a plain ``network``.

    A subclass writes ``build``, ``collator``, ``loss`` and ``annotate``, and overrides nothing that is private. After
    validation or testing, ``scores`` and ``predictions`` hold the results for the whole split, in every process.

    Args:
        *args: The leading fields of ``OPTIONS``.
        spec: What a stored model learnt of its data. With it, the network is built at once, without weights.
        **options: The other fields of ``OPTIONS``.

    Raises:
        SarcasmError: An option has a value that can't be used.
    """

    def __init__(self, *args: object, spec: JsonObject | None = None, **options: object) -> None:
        super().__init__(self.OPTIONS(*args, **options), spec)  # type: ignore[arg-type]
        self.scores: Scores = {}
        self.predictions: Records[RecordT] = Records()
        self.data: RecordDataModule | None = None
        self.selected: dict[str, list[RecordT]] = {}  # the records that it uses, by split
        self._outputs: dict[int, OutputT] = {}
        if spec:
            self.network = self.build(pretrained=False)

    # Hooks that a model must provide

    @abstractmethod
    def build(self, pretrained: bool) -> nn.Module:
        """Return the network that ``options`` and ``spec`` describe.

        Args:
            pretrained: Whether to load pretrained weights. Otherwise stored ones are filled in later.
        """

    @abstractmethod
    def collator(self, training: bool = False) -> Collator:
        """Return what turns records into this model's batches.

        Args:
            training: Whether batches need their gold answers, and may be augmented.
        """

    @abstractmethod
    def loss(self, batch: BatchT) -> torch.Tensor:
        """Return the training loss, a scalar.

        Args:
            batch: What the training collator made.
        """

    @abstractmethod
    def annotate(self, records: Sequence[RecordT], outputs: Sequence[OutputT]) -> list[RecordT]:
        """Return predictions: each record's ``unannotated()``, with its answer in place.

        Args:
            records: The records that were given.
            outputs: What ``infer`` gave for each.
        """

    # Hooks that it may change

    def inspect(self, data: RecordDataModule) -> SpecT:
        """Return the ``spec`` for this data."""
        return cast(SpecT, self.SPEC(text=self.describe_text()))

    def annotated(self, records: Sequence[RecordT]) -> list[RecordT]:
        """Return the records that are annotated for this model, as it will see them."""
        return [record for record in records if getattr(record, self.LEARNS) is not None]

    def check_split(self, records: list[RecordT], split: str) -> list[RecordT]:
        """Check a split's annotated records before a Trainer gets them, and return those that it should get."""
        return records

    def infer(self, batch: BatchT) -> list[OutputT]:
        """Return one output for each record, on the CPU, before anything that validation calibrates."""
        return [row.clone() for row in self(batch).cpu()]

    def calibrate(self, records: Sequence[RecordT], outputs: Sequence[OutputT]) -> None:
        """Fit thresholds or temperatures to the validation split's outputs."""

    def metrics(self, gold: Sequence[RecordT]) -> list[RecordMetric]:
        """Return fresh metrics for these records."""
        return [BY_FIELD[self.LEARNS](sync_on_compute=False)]  # type: ignore[abstract]

    def headline(self, scores: Scores) -> float:
        """Return the number that is logged as ``val/score``."""
        return scores[self.HEADLINE]

    def learning_rates(self) -> list[tuple[nn.Module | None, float]]:
        """Return the parts that don't learn at ``lr``, each with its rate."""
        options = self.options
        if options.lora_rank:
            return [(self.text_network, options.lora_lr)]
        return [(self.text_network, options.pretrained_lr)] if options.pretrained else []

    def predictor(self, **options: Unpack[PredictorOptions]) -> Predictor[Self]:
        """Return what ``ss.load`` returns for this model.

        Args:
            **options: ``device``, ``precision`` and ``batch_size``, as in ``ss.load``.

        Raises:
            SarcasmError: The model has no weights yet, or an option can't be used.
        """
        return Predictor(self, **options)

    # What hooks can use

    def gold(self, records: Sequence[RecordT], split: str | None = None) -> list[RecordT]:
        """Return the records that this model can learn from or be scored on. For a named split, count the rest."""
        kept = self.annotated(records)
        if split and not kept:
            raise SarcasmError(f"No record in the {split} split has {self.annotation}.")
        if split and (left := len(records) - len(kept)):
            log.warning(f"Leaving out {count(left, f'{split} record')} without {self.annotation}.")
        return kept

    # What its users call

    def prepare(self, data: RecordDataModule) -> None:
        """Check the data and build the network for it. ``setup()`` calls this; a second call builds nothing.

        Args:
            data: The datamodule that it will train on.

        Raises:
            SarcasmError: The data doesn't suit this model, or a pretrained network can't be had.
        """
        if not isinstance(data, self.DATA):
            raise SarcasmError(f"{type(self).__name__} trains on a {self.DATA.__name__}; pass one as `datamodule`.")
        self._attach(data)
        if self.has_spec:
            for split in ("train", "val"):
                self.records(data, split)
        else:
            try:
                self._build_for(data)
            except BaseException:
                self._spec = self.data = None  # so that another try starts clean
                raise
        self.train()  # from_pretrained returns eval mode, and Lightning would leave dropout off

    def records(self, data: RecordDataModule, split: str) -> list[RecordT]:
        """Return the records that this model uses from a split."""
        self._attach(data)
        if split not in self.selected:
            gold = [entities.for_training(record) for record in self.gold(data.split(split), split)]
            self.selected[split] = self.check_split(gold, split)
        return self.selected[split]

    def _attach(self, data: RecordDataModule) -> None:
        if data is self.data:
            return
        self.data, self.selected = data, {}
        data.expect(self.tasks)
        if data.features is not None:
            self.grant(replace(self.access, features=data.features), self.model_folder)

    def _build_for(self, data: RecordDataModule) -> None:
        options, source, train = self.options, self.start_from, data.split("train")
        self._spec = spec = self.inspect(data)
        spec.sample = data.is_sample
        spec.trained_on = sorted(set(map(text_key, self.gold(train))))
        for split in ("train", "val"):
            self.records(data, split)
        self.network = self.build(pretrained=options.pretrained and source is None)
        text_is_new = spec.text and not (source and source.spec.text)
        if text_is_new and options.pretrained and options.lora_rank:
            spec.base = bases.describe_base(self.hparams[self.TEXT_OPTION], self.text_network, self.text["tokenizer"])

    # What Lightning calls

    def setup(self, stage: str) -> None:
        if stage == "fit" or not self.has_spec:
            self.prepare(self.trainer.datamodule)  # type: ignore[attr-defined]

    def forward(self, batch: BatchT) -> Any:
        return self.network(batch)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = make_optimizer(self.network, self.learning_rates(), self.options, self.trainer)
        schedule = make_schedule(optimizer, self.options, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_fit_start(self) -> None:
        transformer.choose_attention(self.network, self.device, self.trainer.precision.startswith("bf16"))
        for meant in ("Found .* in eval mode", "You're resuming from a checkpoint that ended before"):
            warnings.filterwarnings("ignore", meant)  # frozen parts stay in eval mode, and our sampler does resume
        for logger in self.loggers:
            logger.log_hyperparams(dict(self.hparams))

    def training_step(self, batch: Indexed[BatchT], _index: int) -> torch.Tensor:
        loss = self.loss(batch.batch)
        if not loss.isfinite():
            ids = some((self.selected["train"][index].id for index in batch.indices), len(batch.indices))
            raise SarcasmError(
                f"The loss became {loss.item()} on the records {ids}. Check them, or lower "
                f"{argument('model.lr', None)} and {argument('model.pretrained_lr', None)}. "
                "The last saved model is untouched."
            )
        self.log("train/loss", loss, prog_bar=True, batch_size=len(batch.indices))
        return loss

    def validation_step(self, batch: Indexed[BatchT], _index: int) -> None:
        self._outputs.update(zip(batch.indices, self.infer(batch.batch), strict=True))

    def test_step(self, batch: Indexed[BatchT], index: int) -> None:
        self.validation_step(batch, index)

    def predict_step(self, batch: Indexed[BatchT], _index: int) -> list[RecordT]:
        return self.annotate([self.selected["test"][index] for index in batch.indices], self.infer(batch.batch))

    def on_validation_epoch_end(self) -> None:
        self._score("val")

    def on_test_epoch_end(self) -> None:
        self._score("test")

    def _score(self, split: str) -> None:
        """Score all processes' outputs in each, by position, so that the result is that of a single process."""
        parts = [self._outputs] * self.trainer.world_size
        if self.trainer.world_size > 1:
            torch.distributed.all_gather_object(parts, self._outputs)
        by_position, self._outputs = {index: output for part in parts for index, output in part.items()}, {}
        if self.trainer.sanity_checking:
            return
        gold = [self.selected[split][index] for index in sorted(by_position)]
        outputs = [by_position[index] for index in sorted(by_position)]
        if split == "val":
            self.calibrate(gold, outputs)
        self.predictions = Records(self.annotate(gold, outputs))
        self.scores = {}
        for metric in self.metrics(gold):
            metric.update(self.predictions, gold)
            self.scores |= metric.compute()
        flat = {name: value for name, value in self.scores.items() if isinstance(value, float)}
        flat["score"] = self.headline(self.scores)
        self.log_dict({f"{split}/{name}": value for name, value in flat.items()}, sync_dist=True)
