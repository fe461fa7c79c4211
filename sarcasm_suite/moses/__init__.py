"""MOSES (Kumar et al., AAAI 2023): BART with audio, video and pronunciation fused in.

Axes: ``batch``, ``token`` (of the dialogue), ``frame`` (of a clip), ``width`` (BART's), ``feature`` (a modality's).
"""

from sarcasm_suite.moses.module import MOSES
from sarcasm_suite.moses.options import MOSESOptions
from sarcasm_suite.moses.predictor import Explainer
from sarcasm_suite.nn.blocks import GIF, MCA2, ModalityEncoder
from sarcasm_suite.nn.fusions import MAF, Concatenation, DotProduct, Modality, Spotlight, UngatedMCA2

__all__ = [
    "GIF",
    "MAF",
    "MCA2",
    "MOSES",
    "Concatenation",
    "DotProduct",
    "Explainer",
    "MOSESOptions",
    "Modality",
    "ModalityEncoder",
    "Spotlight",
    "UngatedMCA2",
]
