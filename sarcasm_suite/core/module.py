"""The LightningModule that every model extends."""

import copy
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import pytorch_lightning as pl
import torch
from torch import nn
from transformers import AutoModel

from sarcasm_suite._utils.classes import class_path
from sarcasm_suite._utils.files import check_version
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.core import warm_start
from sarcasm_suite.core.optimisation import make_optimizer, make_schedule
from sarcasm_suite.core.options import Access, Options
from sarcasm_suite.core.predictor import Predictor
from sarcasm_suite.core.spec import Spec
from sarcasm_suite.data.batching import Indexed
from sarcasm_suite.data.datamodules import Collator, DialogueDataModule, RecordDataModule
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.metrics import BY_FIELD, RecordMetric, Scores
from sarcasm_suite.nn import adapters, bases
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.records import Records, text_key
from sarcasm_suite.storage import migrations, model_folder

O = TypeVar("O", bound=Options)  # noqa: E741
S = TypeVar("S", bound=Spec)


class TaskModule(pl.LightningModule, ABC, Generic[O, S]):
    """Steps, optimisers, scoring and storage, around a plain ``network``.

    A subclass writes ``build``, ``collator``, ``loss`` and ``annotate``. After validation or testing, ``scores`` and
    ``predictions`` hold the results for the whole split, in every process.
    """

    FAMILY: ClassVar[str]  # subclasses share their family's recipes, and can fine-tune its models
    OPTIONS: ClassVar[type[Any]] = Options
    SPEC: ClassVar[type[Any]] = Spec
    DATA: ClassVar[type[RecordDataModule]] = DialogueDataModule
    LEARNS: ClassVar[str] = "explanation"  # the field of a record
    HEADLINE: ClassVar[str] = "rouge2"  # the score by which the best model is chosen
    BASELINES: ClassVar[tuple[str, ...]] = ()  # that `sarcasm test` shows
    TEXT_OPTION: ClassVar[str] = "text_encoder"  # the option that names the pretrained text network
    SIZE_OPTION: ClassVar[str] = "max_tokens"  # the option to lower when memory runs out
    network: Any

    def __init__(self, *args: Any, spec: dict[str, Any] | None = None, **options: Any) -> None:
        super().__init__()
        self.hparams.update(self.OPTIONS(*args, **options).plain())
        self.scores: Scores = {}
        self.predictions: Records[Any] = Records()
        self.start_from: Self | None = None
        self._spec: S | None = self.SPEC(**copy.deepcopy(spec)) if spec else None
        self._data: RecordDataModule | None = None
        self._selected: dict[str, list[Any]] = {}
        self._outputs: dict[int, Any] = {}
        if spec:
            self.network = self.build(pretrained=False)

    # What a model must provide

    @abstractmethod
    def build(self, pretrained: bool) -> nn.Module:
        """The network that ``options`` and ``spec`` describe. Unless ``pretrained``, weights are filled in later."""

    @abstractmethod
    def collator(self, training: bool = False) -> Collator:
        """What turns records into this model's batches."""

    @abstractmethod
    def loss(self, batch: Any) -> torch.Tensor:
        """The training loss of a batch."""

    @abstractmethod
    def annotate(self, records: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """Predictions: each record's ``unannotated()``, with its output in place."""

    # What it may change

    def forward(self, batch: Any) -> Any:
        return self.network(batch)

    def inspect(self, data: RecordDataModule) -> S:
        """The ``spec`` for this data."""
        return self.SPEC(text=self.describe_text())

    def infer(self, batch: Any) -> list[Any]:
        """One output for each record, on the CPU, before anything that validation calibrates."""
        return [row.clone() for row in self(batch).cpu()]

    def metrics(self, gold: Sequence[Any]) -> list[RecordMetric]:
        """Fresh metrics for these records."""
        return [BY_FIELD[self.LEARNS](sync_on_compute=False)]  # type: ignore[abstract]

    def headline(self, scores: Scores) -> float:
        """The number that is logged as ``val/score``."""
        return scores[self.HEADLINE]

    def predictor(self, **options: Any) -> Predictor[Self]:
        """What ``ss.load`` returns for this model."""
        return Predictor(self, **options)

    def grant(self, access: Access, folder: Path | None = None) -> None:
        """Take what the user allows, and the model folder if it has further files."""

    @property
    def text_network(self) -> Any:
        """The pretrained transformer within ``network``, or None."""
        return getattr(self.network, "encoder", None)

    @property
    def tasks(self) -> tuple[str, ...]:
        """The labels that the model learns."""
        return ()

    def _annotated(self, records: Sequence[Any]) -> list[Any]:
        """The records that are annotated for this model, as it will see them."""
        return [record for record in records if getattr(record, self.LEARNS) is not None]

    def _annotation(self) -> str:
        """What those records have, in words."""
        return f"its {self.LEARNS}"

    def _ready(self, records: list[Any], split: str) -> list[Any]:
        """Check a split's annotated records before a Trainer gets them, and return those that it should."""
        return records

    def _rates(self) -> list[tuple[nn.Module | None, float]]:
        """The parts that don't learn at ``lr``."""
        options = self.options
        if options.lora_rank:
            return [(self.text_network, options.lora_lr)]
        return [(self.text_network, options.pretrained_lr)] if options.pretrained else []

    def _calibrate(self, records: Sequence[Any], outputs: Sequence[Any]) -> None:
        """Fit thresholds or temperatures to validation outputs."""

    def _stale(self, source: Self) -> tuple[str, ...]:
        """Prefixes of ``source``'s weights that mean something else with our data, though their shape fits."""
        return ()

    def _other_networks(self, adapter: bool) -> dict[str, nn.Module]:
        """What is stored beside ``network``, by file name. An ``adapter`` may leave out what the hub has."""
        return {}

    # Building

    @property
    def options(self) -> O:
        """A typed view of ``hparams``."""
        return self.OPTIONS(**{each.name: self.hparams[each.name] for each in fields(self.OPTIONS)})

    @property
    def spec(self) -> S:
        if self._spec is None:
            raise SarcasmError(f"This {type(self).__name__} has no weights yet. Fit it, or open one with ss.load().")
        return self._spec

    @property
    def text(self) -> transformer.TextDescription:
        assert self.spec.text is not None, "this model reads no text"
        return self.spec.text

    @cached_property
    def tokenizer(self) -> transformer.Tokenizer:
        return transformer.Tokenizer(self.text)

    @property
    def modalities(self) -> list[str]:
        """What the model reads."""
        return ["text"] * bool(self.spec.text) + list(self.spec.modalities)

    def build_text_network(self, pretrained: bool, auto_class: Any = AutoModel) -> Any:
        """An encoder, or the ``auto_class`` of transformers, with the weights to train that the options choose."""
        source = self.hparams[self.TEXT_OPTION] if pretrained else self.spec.base and self.spec.base["name"]
        network = transformer.build(auto_class, self.text, source, whole=bool(self.options.lora_rank))
        transformer.freeze_lower(network, self.options.freeze_text)
        if self.options.lora_rank:
            adapters.inject(network, self.options.lora_rank)
        return network

    def prepare(self, data: RecordDataModule) -> None:
        """Check the data and build the network for it. ``setup()`` calls this; a second call does nothing."""
        if not isinstance(data, self.DATA):
            raise SarcasmError(f"{type(self).__name__} trains on a {self.DATA.__name__}; pass one as `datamodule`.")
        self._attach(data)
        fresh, source, train = self._spec is None, self.start_from, data.split("train")
        try:
            if fresh:
                self._spec = self.inspect(data)
                self.spec.sample = data.is_sample and (source is None or source.spec.sample)
                seen = source.spec.trained_on if source else []
                self.spec.trained_on = sorted({*seen, *map(text_key, self.gold(train))})
            for split in ("train", "val"):
                self.records(data, split)
            if fresh:
                self.network = self.build(pretrained=self.options.pretrained and source is None)
        except BaseException:
            if fresh:  # so that another try starts clean
                self._spec = self._data = None
            raise
        base = self.hparams.get(self.TEXT_OPTION) if self.options.pretrained and self.spec.text else None
        if source is not None:
            if any(self.hparams[name] != source.hparams[name] for name in ("lora_rank", "freeze_text")):
                source.merge_adapters()
            warm_start.adopt(self.network, source.network, self._stale(source))
            base = (source.spec.base and source.spec.base["name"]) if source.spec.text else base
        if fresh and self.options.lora_rank and base:
            self.spec.base = bases.describe_base(base, self.text_network, self.text["tokenizer"])
        self.start_from = None
        self.train()  # from_pretrained returns eval mode, and Lightning would leave dropout off

    def records(self, data: RecordDataModule, split: str) -> list[Any]:
        """The records that this model uses from a split."""
        self._attach(data)
        if split not in self._selected:
            self._selected[split] = self._ready(self.gold(data.split(split), split), split)
        return self._selected[split]

    def gold(self, records: Sequence[Any], split: str | None = None) -> list[Any]:
        """The records that this model can learn from or be scored on. For a named split, the rest are counted."""
        kept = self._annotated(records)
        if split and not kept:
            raise SarcasmError(f"No record in the {split} split has {self._annotation()}.")
        if split and (left := len(records) - len(kept)):
            log.warning(f"Leaving out {count(left, f'{split} record')} without {self._annotation()}.")
        return kept

    def merge_adapters(self) -> None:
        """Become the plain model that predicts the same."""
        if self.options.lora_rank and self.text_network is not None:
            adapters.merge(self.network)
            transformer.freeze_lower(self.text_network, self.options.freeze_text)
        self.hparams["lora_rank"], self.spec.base = 0, None

    def _attach(self, data: RecordDataModule) -> None:
        if data is not self._data:
            self._data, self._selected = data, {}
            data.expect(self.tasks)

    def describe_text(self) -> transformer.TextDescription:
        """The text network: that of the model that is fine-tuned, if it has one, or else the one in the options."""
        names = (self.TEXT_OPTION, "architecture")
        if self.start_from is None or self.start_from.spec.text is None:
            return transformer.describe(*(self.hparams[name] for name in names))
        warm_start.keep_options(self.hparams, self.start_from.hparams, names)
        return self.start_from.text

    # Lightning

    def setup(self, stage: str) -> None:
        if stage == "fit" or self._spec is None:
            self.prepare(self.trainer.datamodule)  # type: ignore[attr-defined]

    def configure_optimizers(self) -> Any:
        optimizer = make_optimizer(self.network, self._rates(), self.options, self.trainer)
        schedule = make_schedule(optimizer, self.options, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_fit_start(self) -> None:
        transformer.choose_attention(self.network, self.device, self.trainer.precision.startswith("bf16"))
        for meant in ("Found .* in eval mode", "You're resuming from a checkpoint that ended before"):
            warnings.filterwarnings("ignore", meant)  # frozen parts stay in eval mode, and our sampler does resume
        for logger in self.loggers:
            logger.log_hyperparams(dict(self.hparams))

    def training_step(self, batch: Indexed[Any], _index: int) -> torch.Tensor:
        loss = self.loss(batch.batch)
        if not loss.isfinite():
            ids = some((self._selected["train"][index].id for index in batch.indices), len(batch.indices))
            raise SarcasmError(
                f"The loss became {loss.item()} on the records {ids}. Check them, or lower --model.lr and "
                "--model.pretrained_lr. The last saved model is untouched."
            )
        self.log("train/loss", loss, prog_bar=True, batch_size=len(batch.indices))
        return loss

    def optimizer_step(self, *args: Any, **options: Any) -> None:
        super().optimizer_step(*args, **options)
        # A fused optimiser leaves no mark on what it changes, and predictors go by that mark.
        torch.autograd.graph.increment_version(list(self.parameters()))

    def validation_step(self, batch: Indexed[Any], _index: int) -> None:
        self._outputs.update(zip(batch.indices, self.infer(batch.batch), strict=True))

    def test_step(self, batch: Indexed[Any], index: int) -> None:
        self.validation_step(batch, index)

    def predict_step(self, batch: Indexed[Any], _index: int) -> list[Any]:
        return self.annotate([self._selected["test"][index] for index in batch.indices], self.infer(batch.batch))

    def on_validation_epoch_end(self) -> None:
        self._score("val")

    def on_test_epoch_end(self) -> None:
        self._score("test")

    def _score(self, split: str) -> None:
        """Every process scores all the outputs, by position, so the result is that of a single process."""
        parts: list[Any] = [self._outputs] * self.trainer.world_size
        if self.trainer.world_size > 1:
            torch.distributed.all_gather_object(parts, self._outputs)
        found, self._outputs = {index: output for part in parts for index, output in part.items()}, {}
        if self.trainer.sanity_checking:
            return
        gold, outputs = [self._selected[split][index] for index in sorted(found)], [found[i] for i in sorted(found)]
        if split == "val":
            self._calibrate(gold, outputs)
        self.predictions = Records(self.annotate(gold, outputs))
        self.scores = {}
        for metric in self.metrics(gold):
            metric.update(self.predictions, gold)
            self.scores |= metric.compute()
        flat = {name: value for name, value in self.scores.items() if isinstance(value, float)}
        flat["score"] = self.headline(self.scores)
        self.log_dict({f"{split}/{name}": value for name, value in flat.items()}, sync_dist=True)

    # Storage

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[model_folder.CHECKPOINT_KEY] = {"format_version": model_folder.FORMAT_VERSION, **self.names()}
        checkpoint["hyper_parameters"]["spec"] = self.spec.plain()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        version = checkpoint[model_folder.CHECKPOINT_KEY]["format_version"]
        check_version("The checkpoint", version, model_folder.FORMAT_VERSION)
        migrations.upgrade_weights(checkpoint["state_dict"], self.FAMILY, version, "network.")

    @classmethod
    def names(cls) -> dict[str, str]:
        """How a stored model or run names its family and, for a class from outside the package, that class."""
        own = cls.__module__.startswith("sarcasm_suite.")
        return {"kind": cls.FAMILY} if own else {"kind": cls.FAMILY, "class": class_path(cls)}

    def save(self, folder: str | os.PathLike[str], *, adapter: bool = False) -> None:
        """Write the model folder that ``ss.load`` opens. It is self-contained, and loads offline.

        With ``adapter``, a model that LoRA trained on a pretrained network names that network and leaves it out.
        """
        options, spec = dict(self.hparams), self.spec.plain()
        if adapter := adapter and bool(self.spec.base):
            state = adapters.own_state(self.network, self.text_network)
        else:
            state, options["lora_rank"] = adapters.merged_state(self.network), 0
            spec.pop("base", None)
        others = {name: each.state_dict(keep_vars=True) for name, each in self._other_networks(adapter).items()}
        manifest = self.names() | {"options": options, "spec": spec}
        model_folder.write(Path(folder), manifest, {model_folder.WEIGHTS: state, **others})
