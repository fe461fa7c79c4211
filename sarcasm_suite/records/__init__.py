"""Dialogues and posts, and how loose fields become them. Nothing here opens a file."""

from sarcasm_suite.records.problems import Broken, Findings, refuse
from sarcasm_suite.records.schema import with_label
from sarcasm_suite.records.types import (
    OUR_EXTRAS,
    Box,
    Dialogue,
    Kind,
    Label,
    Post,
    Record,
    Records,
    Span,
    Turn,
    as_dialogue,
    bare,
    text_key,
    with_explanation,
)
