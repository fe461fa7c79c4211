"""Dialogues and posts with their answers, and how loose fields become them. Nothing here opens a file."""

from sarcasm_suite.records.parts import Box, Fields, Focus, Kind, Label, Span, Turn
from sarcasm_suite.records.problems import Broken, Findings, refuse
from sarcasm_suite.records.result import Result
from sarcasm_suite.records.schema import with_label
from sarcasm_suite.records.types import (
    Dialogue,
    Post,
    Record,
    Records,
    as_dialogue,
    as_post,
    bare,
    text_key,
    with_explanation,
)
