"""MOSES's options."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from sarcasm_suite.core import option
from sarcasm_suite.core.multimodal import MultimodalOptions
from sarcasm_suite.errors import SarcasmError, at_least, require_positive


@dataclass(frozen=True)
class MOSESOptions(MultimodalOptions):
    """The arguments of ``ss.MOSES``. ``help()`` on that class says what each means."""

    backbone: str = option("facebook/bart-base", "An encoder-decoder or a decoder: a name on the hub, or a folder.")
    _: KW_ONLY
    generator: Literal["backbone", "rnn", "pgn"] = option("backbone", "rnn and pgn take only the backbone's tokenizer.")
    rnn_width: int = option(256, "Of their embeddings and LSTMs.", at_least(2))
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
        if self.generator != "backbone" and (self.modalities or self.lora_rank):
            raise SarcasmError(f"The {self.generator} reads text alone, so it needs modalities=[] and lora_rank=0.")
