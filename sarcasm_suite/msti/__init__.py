"""MSTI (Wang et al., ACL 2022): what a post mocks, as words in its text and boxes in its picture.

Axes: ``batch``, ``word``, ``token`` (a word or a visual token), ``width``, ``channel``, ``row`` and ``column`` (of a
feature map), ``anchor``. The three scales are always listed from fine (stride 8) to coarse (stride 32).
"""

from sarcasm_suite.msti.blocks import B2M, M2N, MCE
from sarcasm_suite.msti.detectors.neck import Head, Neck
from sarcasm_suite.msti.module import MSTI
from sarcasm_suite.msti.options import MSTIOptions
from sarcasm_suite.msti.predictor import Identifier
from sarcasm_suite.msti.taggers import BiLSTMCRF, LinearTagger

__all__ = ["B2M", "M2N", "MCE", "MSTI", "BiLSTMCRF", "Head", "Identifier", "LinearTagger", "MSTIOptions", "Neck"]
