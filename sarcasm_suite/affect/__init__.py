"""A classifier of sarcasm, humour, emotion or any other label, which can read a generated explanation."""

from sarcasm_suite.affect.module import AffectClassifier
from sarcasm_suite.affect.options import AffectOptions
from sarcasm_suite.affect.predictor import Classifier

__all__ = ["AffectClassifier", "AffectOptions", "Classifier"]
