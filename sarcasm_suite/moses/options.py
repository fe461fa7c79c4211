"""MOSES's options."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from torch import nn

from sarcasm_suite.core import Options, option
from sarcasm_suite.errors import SarcasmError, at_least, require_dropout, require_positive, unknown
from sarcasm_suite.features.settings import MODALITIES, FeatureSettings, ModalityName
from sarcasm_suite.moses.fusion import FUSIONS, fusion_name


@dataclass(frozen=True)
class MOSESOptions(Options):
    backbone: str = option("facebook/bart-base", "A BART or mBART checkpoint: a name on the hub, or a folder.")
    _: KW_ONLY
    fusion: str | nn.Module = option("spotlight", f"{', '.join(FUSIONS)}, or a module or its import path.", None, str)
    fusion_options: dict[str, Any] | None = option(None, "Further arguments for your own fusion's constructor.")
    fusion_layer: int = option(-2, "The encoder layer on whose input fusion happens. Below 0 counts from the end.")
    modalities: Sequence[ModalityName] = option(MODALITIES, "What to use beside the text, where the data has it.")
    require: Sequence[ModalityName] = option((), "Modalities without which training fails.")
    features: FeatureSettings = option(FeatureSettings(), "How features are made from words and media.")
    modality_width: int | None = option(128, "Of the clips' Transformers. null keeps the features'.", require_positive)
    modality_layers: int = option(4, "Their depth.")
    modality_dropout: float = option(0.1, "Their dropout.", require_dropout)
    explanation: Literal["original", "english"] = option("original", "english learns the english_explanation.")
    max_source_tokens: int = option(256, "A longer dialogue loses its oldest turns.", at_least(8))
    max_target_tokens: int = option(64, "The longest explanation.", require_positive)
    beams: int = option(5, "Beams in the search for an explanation.", require_positive)
    no_repeat_ngram: int = option(3, "No run of this many tokens is written twice. 0 allows any.")
    length_penalty: float = option(1.0, "Higher values favour longer explanations.")
    consensus: int = option(0, "In place of beam search, draw this many samples and write the one most like the rest.")
    pretrained_lr: float = 1e-4

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.consensus, bool) or self.consensus < 0:
            raise SarcasmError(f"consensus is a number of samples, such as 24, not {self.consensus}.")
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
    def foreign_classes(cls, stored: Mapping[str, Any]) -> list[str]:
        return [name] if (name := fusion_name(str(stored.get("fusion", "spotlight")))) not in FUSIONS else []
