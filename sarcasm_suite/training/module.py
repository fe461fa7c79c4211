"""The LightningModule that the three models extend."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import pytorch_lightning as pl
import torch
from torch import nn
from transformers import PreTrainedModel

from sarcasm_suite import __version__
from sarcasm_suite._files import check_version
from sarcasm_suite._notices import count, log
from sarcasm_suite.data.batching import Indexed
from sarcasm_suite.data.datamodules import Collator, RecordDataModule
from sarcasm_suite.data.records import Records, text_key
from sarcasm_suite.errors import SarcasmError, require_positive, require_share, some
from sarcasm_suite.metrics import RecordMetric, Scores
from sarcasm_suite.training import adapters, migrations, model_folder, warm_start
from sarcasm_suite.training.bases import check_base, describe_base
from sarcasm_suite.training.optimisation import make_optimizer, make_schedule
from sarcasm_suite.training.pretrained import Tokenizer, describe, freeze_lower

MANIFEST_KEY = "sarcasm_suite"  # in a Lightning checkpoint


class TaskModule(pl.LightningModule, ABC):
    """Steps, optimisers, scoring and storage, around a plain ``network``.

    The parts that depend on the data are described by ``spec``, which ``setup()`` fills in and which is stored
    with the hyperparameters. After validation or testing, ``scores`` and ``predictions`` hold the results for the
    whole split, in every process. ``val/score`` is the logged value by which the best model is chosen.
    """

    KIND: ClassVar[str]
    DATA: ClassVar[type[RecordDataModule]]
    TEXT_OPTIONS: ClassVar[tuple[str, str]] = ("text_encoder", "architecture")
    network: Any

    def __init__(self, **options: Any) -> None:
        super().__init__()
        require_positive(lr=options["lr"], pretrained_lr=options["pretrained_lr"], lora_lr=options["lora_lr"])
        if options["lora_rank"] < 0 or (options["lora_rank"] and options["freeze_text"] == 1):
            raise SarcasmError("lora_rank is 0 or more, and above 0 it needs layers that freeze_text leaves to train.")
        require_share(freeze_text=options["freeze_text"], warmup=options["warmup"])
        self.spec: dict[str, Any] = options.pop("spec") or {}
        self.save_hyperparameters({**options, "spec": self.spec}, logger=False)
        self.options: Any = self.hparams
        self.scores: Scores = {}
        self.predictions: Records[Any] = Records()
        self.start_from: Self | None = None
        self._data: RecordDataModule | None = None
        self._selected: dict[str, list[Any]] = {}
        self._outputs: dict[int, Any] = {}

    # What each model provides

    @abstractmethod
    def _inspect(self, data: RecordDataModule) -> dict[str, Any]:
        """The ``spec`` for this data."""

    @abstractmethod
    def _build(self, pretrained: bool) -> nn.Module:
        """The network that the options and ``spec`` describe."""

    @abstractmethod
    def _annotated(self, records: Sequence[Any]) -> list[Any]:
        """The records that are annotated for this model, as it will see them."""

    @abstractmethod
    def _annotation(self) -> str:
        """What those records have, in words."""

    @abstractmethod
    def _pretrained_rates(self) -> list[tuple[nn.Module | None, float]]:
        """The parts that start from pretrained weights, each with its learning rate."""

    @abstractmethod
    def collator(self, training: bool = False) -> Collator:
        """What turns records into this model's batches."""

    @abstractmethod
    def loss(self, batch: Any) -> torch.Tensor:
        """The training loss of a batch."""

    @abstractmethod
    def infer(self, batch: Any) -> list[Any]:
        """One output for each record, on the CPU, before anything that validation calibrates."""

    @abstractmethod
    def annotate(self, records: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """Predictions: the records with their own annotations moved to ``gold`` and the outputs in their place."""

    @abstractmethod
    def metrics(self, gold: Sequence[Any]) -> list[RecordMetric]:
        """Fresh metrics for these records."""

    @abstractmethod
    def headline(self, scores: Scores) -> float:
        """The one number by which models are compared on validation data."""

    @abstractmethod
    def predictor(self, **options: Any) -> Any:
        """What ``ss.load`` returns for this model."""

    def _rates(self) -> list[tuple[nn.Module | None, float]]:
        """The parts that don't learn at ``lr``."""
        rates = self._pretrained_rates() if self.options.pretrained else []
        return [*rates, (self.text_network, self.options.lora_lr)] if self.options.lora_rank else rates

    def _ready(self, records: list[Any], split: str) -> list[Any]:
        """Check a split's annotated records before a Trainer gets them, and return those that it should."""
        return records

    def _calibrate(self, records: Sequence[Any], outputs: Sequence[Any]) -> None:
        """Fit thresholds or temperatures to validation outputs."""

    def _stale(self, source: Self) -> tuple[str, ...]:
        """Prefixes of ``source``'s weights that mean something else with our data, though their shape fits."""
        return ()

    def _other_networks(self) -> dict[str, nn.Module]:
        """What is stored beside ``network``, by file name."""
        return {}

    # Building

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.spec["text"])

    @property
    def text_network(self) -> Any:
        """The pretrained transformer within ``network``, or None."""
        return self.network.encoder

    @property
    def modalities(self) -> list[str]:
        """What the model reads."""
        return ["text"] * ("text" in self.spec) + list(self.spec["modalities"])

    @property
    def tasks(self) -> tuple[str, ...]:
        """The labels that the model learns."""
        return ()

    def prepare(self, data: RecordDataModule) -> None:
        """Check the data and build the network for it. ``setup()`` calls this; a second call does nothing."""
        if not isinstance(data, self.DATA):
            raise SarcasmError(f"{type(self).__name__} trains on a {self.DATA.__name__}; pass one as `datamodule`.")
        self._attach(data)
        if "train" not in data.splits:
            raise SarcasmError(f"{data.root or 'The data'} has no train split; it has {some(data.splits)}.")
        fresh = not self.spec
        if fresh:
            inherited: dict[str, Any] = self.start_from.spec if self.start_from else {"sample": data.is_sample}
            self.spec.update(self._inspect(data), sample=data.is_sample and inherited["sample"])
            self.spec["trained_on"] = sorted(
                {*inherited.get("trained_on", ()), *map(text_key, self.gold(data.splits["train"]))}
            )
        try:
            for split in ("train", "val"):
                self.records(data, split)
            if fresh:
                self.network = self._build(pretrained=self.options.pretrained and self.start_from is None)
        except BaseException:
            if fresh:  # so that another try starts clean
                self.spec.clear()
                self._data = None
            raise
        if self.start_from is not None:
            if not self._continues_adapters(self.start_from):
                self.start_from.merge_adapters()
            warm_start.adopt(self.network, self.start_from.network, self._stale(self.start_from))
        if fresh and self.options.lora_rank and (name := self._base_name()):
            self.spec["base"] = describe_base(name, self.text_network, self.spec["text"]["tokenizer"])
        self.start_from = None
        self.network.train()  # from_pretrained returns eval mode, and Lightning would leave dropout off

    def records(self, data: RecordDataModule, split: str) -> list[Any]:
        """The records that this model uses from a split."""
        self._attach(data)
        if split not in self._selected:
            if split not in data.splits:
                raise SarcasmError(f"{data.root or 'The data'} has no {split} split; it has {some(data.splits)}.")
            self._selected[split] = self._ready(self.gold(data.splits[split], split), split)
        return self._selected[split]

    def _attach(self, data: RecordDataModule) -> None:
        if data is not self._data:
            self._data, self._selected = data, {}
            data.expect(self.tasks)

    def gold(self, records: Sequence[Any], split: str | None = None) -> list[Any]:
        """The records that this model can learn from or be scored on. For a named split, the rest are counted."""
        kept = self._annotated(records)
        if split and not kept:
            raise SarcasmError(f"No record in the {split} split has {self._annotation()}.")
        if split and len(kept) < len(records):
            log.warning(
                f"Leaving out {count(len(records) - len(kept), f'{split} record')} without {self._annotation()}."
            )
        return kept

    def _describe_text(self) -> dict[str, Any]:
        """The text network: that of the model that is fine-tuned, if it has one, or else the one in the options."""
        if self.start_from is None or "text" not in self.start_from.spec:
            return describe(*(self.options[name] for name in self.TEXT_OPTIONS))
        warm_start.keep_options(self.options, self.start_from.options, self.TEXT_OPTIONS)
        return self.start_from.spec["text"]

    def _tuned(self, text_network: Any) -> Any:
        """The text network, with the weights to train that the options choose."""
        freeze_lower(text_network, self.options.freeze_text)
        if self.options.lora_rank:
            adapters.inject(text_network, self.options.lora_rank)
        return text_network

    def _text_weights(self, pretrained: bool) -> str | None:
        """Where the text network's weights come from. None leaves them to be filled in."""
        if pretrained:
            return self.options[self.TEXT_OPTIONS[0]]
        return self.spec["base"]["name"] if "base" in self.spec else None

    def _continues_adapters(self, source: Self) -> bool:
        return all(self.options[name] == source.options[name] for name in ("lora_rank", "freeze_text"))

    def _base_name(self) -> str | None:
        """The pretrained network whose weights lie unchanged under the adapters, if there is one."""
        if self.start_from is not None and "text" in self.start_from.spec:
            return self.start_from.spec.get("base", {}).get("name")
        return self.options[self.TEXT_OPTIONS[0]] if self.options.pretrained and "text" in self.spec else None

    def merge_adapters(self) -> None:
        """Become the plain model that predicts the same."""
        if self.options.lora_rank and self.text_network is not None:
            adapters.merge(self.network)
            freeze_lower(self.text_network, self.options.freeze_text)
        self.options.lora_rank = 0
        self.spec.pop("base", None)

    def _require_network(self) -> None:
        if not self.spec:
            raise SarcasmError(f"This {type(self).__name__} has no weights yet. Fit it, or open one with ss.load().")

    # Lightning

    def setup(self, stage: str) -> None:
        if stage == "fit" or not self.spec:
            self.prepare(self.trainer.datamodule)  # type: ignore[attr-defined]

    def configure_optimizers(self) -> Any:
        optimizer = make_optimizer(self.network, self._rates(), self.options, self.trainer)
        schedule = make_schedule(optimizer, self.options, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_fit_start(self) -> None:
        self.choose_attention(self.device, self.trainer.precision.startswith("bf16"))

    def choose_attention(self, device: torch.device, bf16: bool) -> None:
        """Fused attention, except for bf16 on a CPU, where it is up to 20 times slower on short texts."""
        for part in self.network.modules() if device.type == "cpu" and bf16 else ():
            if isinstance(part, PreTrainedModel):
                part.set_attn_implementation("eager")

    def training_step(self, batch: Indexed[Any], _index: int) -> torch.Tensor:
        loss = self.loss(batch.batch)
        if not loss.isfinite():
            ids = ", ".join(self._selected["train"][index].id for index in batch.indices)
            raise SarcasmError(
                f"The loss became {loss.item()} on the records {ids}. Check them, or lower --model.lr and "
                "--model.pretrained_lr. The last saved model is untouched."
            )
        self.log("train/loss", loss, prog_bar=True, batch_size=len(batch.indices))
        return loss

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

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[MANIFEST_KEY] = {"format_version": model_folder.FORMAT_VERSION, "kind": self.KIND}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        version = checkpoint[MANIFEST_KEY]["format_version"]
        check_version("The checkpoint", version, model_folder.FORMAT_VERSION)
        migrations.upgrade_weights(checkpoint["state_dict"], self.KIND, version, "network.")

    # Storage

    def save(self, folder: str | os.PathLike[str], *, adapter: bool = False) -> None:
        """Write the model folder that ``ss.load`` opens. It is self-contained, and loads offline.

        With ``adapter``, a model that LoRA trained on a pretrained network names that network and leaves it out.
        """
        self._require_network()
        options, spec = {name: value for name, value in self.hparams.items() if name != "spec"}, dict(self.spec)
        if adapter and "base" in spec:
            state = self._own_state()
        else:
            state, options["lora_rank"] = adapters.merged_state(self.network), 0
            spec.pop("base", None)
        others = {name: network.state_dict(keep_vars=True) for name, network in self._other_networks().items()}
        manifest = {"kind": self.KIND, "written_by": __version__, "options": options, "spec": spec}
        model_folder.write(Path(folder), manifest, {model_folder.WEIGHTS: state, **others})

    def load_weights(self, folder: Path, version: int) -> None:
        """Fill a restored model from its folder."""
        stored = model_folder.read_weights(path := folder / model_folder.WEIGHTS)
        migrations.upgrade_weights(stored, self.KIND, version)
        if "base" in self.spec:
            check_base(self.spec["base"], self.text_network, self.spec["text"]["tokenizer"])
        model_folder.fill(self._own_state(), stored, path)

    def _own_state(self) -> dict[str, torch.Tensor]:
        """The network's state, without what its base provides."""
        state = self.network.state_dict(keep_vars=True)
        base = self.text_network.state_dict(keep_vars=True) if "base" in self.spec else {}
        provided = {id(tensor) for name, tensor in base.items() if not adapters.is_adapter_weight(name)}
        return {name: tensor for name, tensor in state.items() if id(tensor) not in provided}

    @classmethod
    def restore(cls, options: dict[str, Any], spec: dict[str, Any], folder: Path | None, **permissions: Any) -> Self:
        """The model that stored options and a stored ``spec`` describe, still without its weights."""
        return cls(**options, spec=copy.deepcopy(spec))
