"""A ``TaskModule`` on dialogues that takes audio, video and pronunciation beside the text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import nn
from typing_extensions import TypeVar

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.core.described import SpecT
from sarcasm_suite.core.module import BatchT, OutputT, TaskModule
from sarcasm_suite.core.options import Access, Options, option
from sarcasm_suite.errors import SarcasmError, argument, require_dropout, require_positive, unknown
from sarcasm_suite.features.encoders import Encoder
from sarcasm_suite.features.modalities import find_modalities
from sarcasm_suite.features.settings import MODALITIES, FeatureSettings, ModalityName
from sarcasm_suite.features.store import ARRAYS, CLIP_MODALITIES, IMPORTED, FeatureStore, Origin
from sarcasm_suite.features.survey import survey
from sarcasm_suite.nn import TextDescription, choose_device
from sarcasm_suite.nn.blocks import ModalityEncoder
from sarcasm_suite.nn.fusing import FusingNetwork, Plan
from sarcasm_suite.nn.fusions import FUSIONS, fusion_class, fusion_name
from sarcasm_suite.nn.pretrained import depth
from sarcasm_suite.nn.signals import Signals
from sarcasm_suite.records import Broken, Dialogue, refuse

if TYPE_CHECKING:
    from sklearn.preprocessing import StandardScaler

_HEADS = {"audio": 2, "video": 8}


@dataclass(frozen=True, kw_only=True)
class MultimodalOptions(Options):
    fusion: str | nn.Module = option("spotlight", f"{', '.join(FUSIONS)}, or a module or its import path.", None, str)
    fusion_options: JsonObject | None = option(None, "Further arguments for your own fusion's constructor.")
    fusion_layer: int = option(-2, "The encoder layer on whose input fusion happens. Below 0 counts from the end.")
    modalities: Sequence[ModalityName] = option(MODALITIES, "What to use beside the text, where the data has it.")
    require: Sequence[ModalityName] = option((), "Modalities without which training fails.")
    features: FeatureSettings = option(FeatureSettings(), "How features are made from words and media.")
    modality_width: int | None = option(128, "Of the clips' Transformers. null keeps the features'.", require_positive)
    modality_layers: int = option(4, "Their depth.")
    modality_dropout: float = option(0.1, "Their dropout.", require_dropout)

    def __post_init__(self) -> None:
        super().__post_init__()
        named = (*self.modalities, *self.require)
        for name in set(named) - set(MODALITIES):
            raise unknown("modality", name, MODALITIES)
        self._normalise(
            fusion=fusion_name(self.fusion),
            modalities=[name for name in MODALITIES if name in named],
            require=list(self.require),
            features=FeatureSettings(**self.features) if isinstance(self.features, dict) else self.features,
        )

    @classmethod
    def foreign_classes(cls, stored: JsonObject) -> list[str]:
        return [name] if (name := fusion_name(str(stored.get("fusion", "spotlight")))) not in FUSIONS else []


OptionsT = TypeVar("OptionsT", bound=MultimodalOptions, default=Any)


class MultimodalModule(TaskModule[OptionsT, SpecT, Dialogue, BatchT, OutputT]):
    """A model whose network is a ``FusingNetwork``.

    Its ``inspect`` calls ``describe_modalities``, and its ``build`` calls ``fusion_plan`` and ``set_statistics``.
    """

    _given_fusion: Sequence[nn.Module] = ()  # in a list, so that it isn't registered twice
    _moments: Mapping[str, "StandardScaler"] = {}  # of each modality's training features

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        chosen = isinstance(options.get("features"), FeatureSettings)  # in code, and not by a stored model or config
        self.grant(Access(allow_gtts=chosen))
        if isinstance(fusion := options.get("fusion"), nn.Module):
            self._given_fusion = [fusion]
        else:
            fusion_class(self.hparams["fusion"])

    def grant(self, access: Access, folder: Path | None = None) -> None:
        super().grant(access, folder)
        known = self.spec.modalities if self.has_spec else {}
        configs = {name: found["network"] for name, found in known.items() if "network" in found}
        self.store = FeatureStore(self.options.features, access.features, folder, access.allow_gtts, configs)

    @property
    def origins(self) -> dict[str, Origin]:
        """The modalities that the model has weights for, and what must make their features."""
        return {name: Origin(found["extractor"], found["width"]) for name, found in self.spec.modalities.items()}

    @property
    def signals(self) -> Signals:
        return Signals(self.store, self.origins)

    def with_media_checked(
        self, dialogues: Sequence[Dialogue], remarks: Counter[str], verb: str
    ) -> list[Dialogue | Broken]:
        """For prediction: each dialogue, with its features in the cache, or ``Broken``."""
        origins = self.origins
        self.store.use(self.device)
        found = survey(self.store, [replace(each, id=str(n)) for n, each in enumerate(dialogues)], origins, origins)
        for name in sorted(origins.keys() & set(CLIP_MODALITIES)):
            remarks[f"Dialogues {verb} without {name}"] += len(dialogues) - found.coverage[name] - len(found.broken)
        if not origins.keys() & set(CLIP_MODALITIES):
            remarks["Dialogues whose media this model ignores, as it was trained without any"] += _with_media(dialogues)
        broken = {int(each.id): replace(each, id=dialogues[int(each.id)].id) for each in found.broken}
        return [broken.get(index, dialogue) for index, dialogue in enumerate(dialogues)]

    def describe_modalities(self, train: Sequence[Dialogue], text: TextDescription) -> dict[str, JsonObject]:
        """Return the spec's ``modalities``: those that the options want and the training data has."""
        options = self.options
        if not set(options.modalities) & set(CLIP_MODALITIES) and (unused := _with_media(train)):
            log.warning(
                f"This model doesn't use the media of {count(unused, 'training dialogue')}. "
                f"{argument('model.modalities', ['audio', 'video'])} does."
            )
        if not options.modalities:
            return {}
        self.store.use(choose_device())
        found, self._moments = find_modalities(self.store, train, options.modalities, options.require)
        if found and not -(layers := depth(text)) <= options.fusion_layer < layers:
            raise SarcasmError(f"fusion_layer is {options.fusion_layer}, but the encoder has {count(layers, 'layer')}.")
        for name, encoder in self._encoders_used(found).items():
            found[name] |= {"network": encoder.config} if encoder.config else {}
        return found

    def fusion_plan(self) -> Plan:
        """Return what the network is to fuse, where, and by which blocks."""
        options = self.options

        def make_encoder(name: str, features: int) -> ModalityEncoder:
            sizes = options.modality_width, options.modality_layers, _HEADS[name]
            return ModalityEncoder(features, *sizes, options.modality_dropout)

        widths = {name: origin.width for name, origin in self.origins.items()}
        return Plan(options.fusion_layer, widths, make_encoder, self._make_fusion)

    def set_statistics(self, network: nn.Module) -> None:
        """Have a new network standardise each modality by its training features."""
        for name, moments in self._moments.items():
            assert isinstance(network, FusingNetwork)
            statistics = {"mean": torch.tensor(moments.mean_), "std": torch.tensor(moments.scale_)}
            network.standardise[name].load_state_dict(statistics)

    def _make_fusion(self, width: int, modality_widths: dict[str, int]) -> nn.Module:
        given = self._given_fusion
        kind = type(given[0]) if given else fusion_class(self.hparams["fusion"])
        advice = f"Saved models rebuild it as {kind.__name__}({width}, {modality_widths}, **fusion_options)"
        try:
            built = kind(width, modality_widths, **self.options.fusion_options or {})
        except TypeError as error:
            raise SarcasmError(f"The fusion can't be built: {error}. {advice}.") from error
        if given and _shapes(given[0]) != _shapes(built):
            raise SarcasmError(f"The fusion that was passed has other weights than its class gives. {advice}.")
        return given[0] if given else built

    def check_split(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        broken = survey(self.store, records, self.origins, self.origins).broken
        refuse(broken, self.data is not None and self.data.reader.skip_invalid)
        skipped = {each.id for each in broken}
        if not (kept := [record for record in records if record.id not in skipped]):
            raise SarcasmError(f"No record in the {split} split has media that can be used.")
        return kept

    def stale_weights(self, source: Self) -> tuple[str, ...]:
        ours, theirs = self.store.settings, source.store.settings
        changed = [
            name
            for name, origin in self.origins.items()
            if name not in source.origins
            or not origin.accepts(source.origins[name])
            or ours.of(name) != theirs.of(name)
        ]
        stale = [prefix for name in changed for prefix in (f"standardise.{name}.", f"encoders.{name}.", f"{name}.")]
        return (*stale, "fusion.") if self.options.fusion != source.options.fusion else tuple(stale)

    def _encoders_used(self, modalities: Mapping[str, JsonObject]) -> dict[str, Encoder]:
        from_media = (name for name, found in modalities.items() if found["extractor"] not in (ARRAYS, IMPORTED))
        return {name: self.store.encoders[name] for name in from_media if name in self.store.encoders}

    def side_networks(self) -> dict[str, nn.Module]:
        return {encoder.FILE: encoder.network for encoder in self._encoders_used(self.spec.modalities).values()}


def _with_media(dialogues: Sequence[Dialogue]) -> int:
    return sum(bool(dialogue.audio or dialogue.video) for dialogue in dialogues)


def _shapes(module: nn.Module) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in module.state_dict().items()}
