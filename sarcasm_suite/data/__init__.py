"""Records, their readers and writers, the public data sets, and the datamodules."""

from sarcasm_suite.data.cards import notebook_html
from sarcasm_suite.data.given import records_from
from sarcasm_suite.data.inputs import DialogueInput, make_dialogue, make_post
from sarcasm_suite.data.problems import Broken, Findings, refuse
from sarcasm_suite.data.reading import Reader, located
from sarcasm_suite.data.records import (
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
from sarcasm_suite.data.schema import with_label
from sarcasm_suite.data.splits import by_split, choose_split, make_splits
from sarcasm_suite.data.writing import check_format, inert, json_line, write

Records.draw = notebook_html
