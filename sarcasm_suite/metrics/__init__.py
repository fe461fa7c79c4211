"""torchmetrics classes over records, used by training and by ``sarcasm score`` alike.

Scores are percentages, and an undefined score is None.
"""

from sarcasm_suite.metrics.base import RecordMetric, Scores
from sarcasm_suite.metrics.bertscore import BERTScore
from sarcasm_suite.metrics.boxes import BoxScores
from sarcasm_suite.metrics.explanations import ExplanationScores
from sarcasm_suite.metrics.label_lists import LabelListScores, label_metric
from sarcasm_suite.metrics.labels import LabelScores
from sarcasm_suite.metrics.targets import TargetScores

BY_FIELD = {"explanation": ExplanationScores, "targets": TargetScores, "boxes": BoxScores}
__all__ = [
    "BERTScore",
    "BoxScores",
    "ExplanationScores",
    "LabelListScores",
    "LabelScores",
    "RecordMetric",
    "Scores",
    "TargetScores",
]
