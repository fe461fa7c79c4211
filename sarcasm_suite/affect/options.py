"""The classifier's options, and what it learns of its data."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, TypeAlias, get_args

from torch import nn

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.affect.long_texts import SentenceRule
from sarcasm_suite.core import Spec, option
from sarcasm_suite.core.multimodal import MultimodalOptions
from sarcasm_suite.errors import SarcasmError, at_least, require_dropout, require_positive, unknown
from sarcasm_suite.features.settings import ModalityName
from sarcasm_suite.records import Label
from sarcasm_suite.records.names import task_name
from sarcasm_suite.records.values import label

Setup: TypeAlias = Literal["none", "train", "both", "optional"]


@dataclass(frozen=True)
class AffectOptions(MultimodalOptions):
    """The arguments of ``ss.AffectClassifier``. ``help()`` on that class says what each means."""

    text_encoder: str = option("FacebookAI/roberta-base", "A transformers encoder: a name on the hub, or a folder.")
    _: KW_ONLY
    task: str = option("sarcasm", "The key of the records' labels to learn: sarcasm, humour, emotion or your own.")
    classes: list[int | str] | None = option(None, "Use only the records of these classes. By default, all.")
    explanations: Setup = option(
        "none", "When it reads a generated explanation: never, in training only, always, or where a turn has one."
    )
    max_tokens: int = option(256, "A longer input loses its oldest turns.", at_least(16))
    context_turns: int | None = option(None, "The most turns before the last. By default, all that fit.", at_least(0))
    class_weights: bool = option(False, "Favour rare classes, in training and in choosing among three or more.")
    probe: int = option(0, "Before training, fit the output layer alone to this many records.", at_least(0))
    probe_penalty: float = option(0.1, "The probe's L2 penalty. Few records want a higher one.", require_positive)
    speakers: bool = option(False, "The output layer also learns each speaker's habits. For a cast that recurs.")
    dropout: float = option(0.1, "Dropout before the output layer.", require_dropout)
    modalities: Sequence[ModalityName] = ()
    fusion: str | nn.Module = "maf"
    modality_layers: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._normalise(task=task_name(self.task), classes=self.classes and [label(each) for each in self.classes])
        if self.explanations == "optional" and self.task == "sarcasm":
            raise SarcasmError("Only sarcastic turns have an optional explanation, which would give that label away.")
        if self.explanations not in get_args(Setup):
            raise unknown("setup of explanations", self.explanations, get_args(Setup))


@dataclass(kw_only=True)
class AffectSpec(Spec):
    classes: list[Label]
    class_counts: list[int]  # in the training split
    rarity_power: float = 0.0  # the label has the highest probability / count ** rarity_power
    lists: bool = False  # whether a record has any number of classes
    speakers: list[str] = field(default_factory=list)  # those whom the output layer knows
    in_parts: bool = False  # whether a long text is judged passage by passage, as the starters do, and not cut
    sentence_rule: SentenceRule | None = None  # for sarcasm, how its passages and its sentences are combined
    explainer: JsonObject | None = None  # its path, kind and fingerprint, and how much it recites
