"""Reading and writing: one file for each format, and the table that results are joined to."""

from sarcasm_suite.io.formulas import inert
from sarcasm_suite.io.given import records_from
from sarcasm_suite.io.inputs import DialogueInput, make_dialogue, make_post
from sarcasm_suite.io.reading import Reader, located
from sarcasm_suite.io.writers.json_files import json_line
from sarcasm_suite.io.writing import check_format, write
