"""Trained models at work: loading one, and running several together."""

from sarcasm_suite.pipeline.explain_and_classify import ExplainAndClassify
from sarcasm_suite.pipeline.hints import with_hints
from sarcasm_suite.pipeline.loading import load

__all__ = ["ExplainAndClassify", "load", "with_hints"]
