"""The half of a ``TaskModule`` that needs no data: what the model is, and how it is stored."""

import copy
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, cast

import pytorch_lightning as pl
from transformers import AutoModel, PreTrainedModel
from typing_extensions import TypeVar

from sarcasm_suite._utils.files import AnyPath, check_version
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.core.options import Access, Options
from sarcasm_suite.core.predictor import EngineName
from sarcasm_suite.core.spec import Spec
from sarcasm_suite.core.storing import HasSideNetworks, stored_names, write_model
from sarcasm_suite.data.datamodules import DialogueDataModule, RecordDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn import adapters
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.storage import migrations, model_folder
from sarcasm_suite.storage.roles import Role

OptionsT = TypeVar("OptionsT", bound=Options, default=Any)
SpecT = TypeVar("SpecT", bound=Spec, default=Any)


class DescribedModule(pl.LightningModule, Generic[OptionsT, SpecT]):
    """A network with what rebuilds it: its class's declarations, the user's ``options``, and the data's ``spec``."""

    FAMILY: ClassVar[str]  # subclasses share their family's recipes, and can fine-tune its models
    ROLE: ClassVar[Role] = "explainer"  # its place in a pipeline
    ENGINE: ClassVar[EngineName | None] = None  # what can run its text network in place of torch
    OPTIONS: ClassVar[type[Options]] = Options
    SPEC: ClassVar[type[Spec]] = Spec
    DATA: ClassVar[type[RecordDataModule]] = DialogueDataModule
    LEARNS: ClassVar[str] = "explanation"  # the field of a record
    HEADLINE: ClassVar[str] = "rouge2"  # the score by which the best model is chosen
    BASELINES: ClassVar[tuple[str, ...]] = ()  # that `sarcasm test` shows
    TEXT_OPTION: ClassVar[str] = "text_encoder"  # the option that names the pretrained text network
    SIZE_OPTION: ClassVar[str] = "max_tokens"  # the option to lower when memory runs out
    network: Any

    def __init__(self, options: Options, spec: JsonObject | None) -> None:
        super().__init__()
        self.hparams.update(options.plain())
        self.start_from: Self | None = None  # the trained model, while ``warm_start`` builds this one from it
        self.access = Access()
        self.model_folder: Path | None = None
        self._spec = cast(SpecT, self.SPEC(**copy.deepcopy(spec))) if spec else None

    @property
    def options(self) -> OptionsT:
        """A typed view of ``hparams``."""
        return cast(OptionsT, self.OPTIONS(**{each.name: self.hparams[each.name] for each in fields(self.OPTIONS)}))

    @property
    def spec(self) -> SpecT:
        """What the model took from its data and its pretrained networks."""
        if self._spec is None:
            raise SarcasmError(f"This {type(self).__name__} has no weights yet. Fit it, or open one with ss.load().")
        return self._spec

    @property
    def has_spec(self) -> bool:
        return self._spec is not None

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
        return ["text", *self.spec.modalities] if self.spec.text else list(self.spec.modalities)

    @property
    def text_network(self) -> Any:
        """The pretrained transformer within ``network``, or None."""
        return getattr(self.network, "encoder", None)

    @property
    def tasks(self) -> tuple[str, ...]:
        """The labels that the model learns."""
        return ()

    @property
    def annotation(self) -> str:
        """What an annotated record has, in words, for messages."""
        return f"its {self.LEARNS}"

    def describe_text(self) -> transformer.TextDescription:
        """Describe the text network: that of the model that is fine-tuned, or else the one in the options."""
        if self.start_from is not None and self.start_from.spec.text:
            return self.start_from.text
        return transformer.describe(self.hparams[self.TEXT_OPTION], self.hparams["architecture"])

    def build_text_network(self, pretrained: bool, auto_class: transformer.AutoClass = AutoModel) -> PreTrainedModel:
        """Return an encoder, or the ``auto_class`` of transformers, frozen or adapted as the options say."""
        options, base = self.options, self.spec.base
        if self.start_from is not None and self.has_adapters_like(self.start_from):
            base = self.start_from.spec.base  # as it was published; a copy in float32 may not fit in memory
        name, commit = (base["name"], base.get("commit")) if base else (None, None)
        if pretrained:
            name, commit = self.hparams[self.TEXT_OPTION], None
        network = transformer.build(auto_class, self.text, name, commit, whole=bool(options.lora_rank))
        transformer.freeze_lower(network, options.freeze_text)
        if options.lora_rank:
            adapters.inject(network, options.lora_rank)
        return network

    def has_adapters_like(self, other: Self) -> bool:
        """Tell whether both models have adapters of one rank on the same layers, or both have none."""
        return all(self.hparams[name] == other.hparams[name] for name in ("lora_rank", "freeze_text"))

    def grant(self, access: Access, folder: Path | None = None) -> None:
        """Take what the user allows, and the model folder from which side networks are read."""
        self.access, self.model_folder = replace(access, llm=None), folder  # an LLM's key isn't to be pickled

    def save(self, folder: AnyPath, *, adapter: bool = False) -> None:
        """Write the model folder that ``ss.load`` opens. It is self-contained, and loads offline.

        Args:
            folder: A new or empty folder, or one that holds a model.
            adapter: If LoRA trained the model on a pretrained network, name that network and leave it out.

        Raises:
            SarcasmError: The model has no weights yet, or the folder holds something else.
        """
        manifest = {**stored_names(type(self)), "options": dict(self.hparams), "spec": self.spec.plain()}
        if adapter and self.spec.base:
            write_model(Path(folder), manifest, self.network, self.text_network, {})
        else:
            side_networks = self.side_networks() if isinstance(self, HasSideNetworks) else {}
            write_model(Path(folder), manifest, self.network, None, side_networks)

    def on_save_checkpoint(self, checkpoint: JsonObject) -> None:
        names = stored_names(type(self))
        checkpoint[model_folder.CHECKPOINT_KEY] = {"format_version": model_folder.FORMAT_VERSION, **names}
        checkpoint["hyper_parameters"]["spec"] = self.spec.plain()

    def on_load_checkpoint(self, checkpoint: JsonObject) -> None:
        version = checkpoint[model_folder.CHECKPOINT_KEY]["format_version"]
        check_version("The checkpoint", version, model_folder.FORMAT_VERSION)
        migrations.upgrade_weights(checkpoint["state_dict"], self.FAMILY, version, "network.")
