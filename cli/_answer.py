"""One text's answer, as a few lines for a terminal."""

import shutil
import textwrap

from sarcasm_suite._utils.notices import printable
from sarcasm_suite.records import Box, Record
from sarcasm_suite.records.wording import explanation_of, targets_of
from sarcasm_suite.report import answers

_WIDEST = 100


def answer_text(record: Record, threshold: float = answers.DEFAULT_THRESHOLD) -> str:
    """Return the words that were judged, the verdict, and then a line for each further answer."""
    width = max(min(shutil.get_terminal_size().columns, _WIDEST), 40)
    opening = [str(record.spoken()[-1]), _verdict_line(record, threshold)]
    lines = [textwrap.fill(printable(line), width) for line in opening if line]
    entries = _entries(record)
    indent = max((len(name) for name, _ in entries), default=0) + 4
    for name, words in entries:
        first_indent = f"  {printable(name)}".ljust(indent)
        lines.append(
            textwrap.fill(printable(words), width, initial_indent=first_indent, subsequent_indent=" " * indent)
        )
    return "\n".join(lines)


def box_text(box: Box) -> str:
    parts = [str([round(edge) for edge in box.box]), f"{box.score:.2f}" if box.score else "", box.text]
    return " ".join(filter(None, parts))


def _verdict_line(record: Record, threshold: float) -> str:
    if (verdict := answers.verdict(record)) is None:
        return ""
    doubt = ", but the model is unsure" if answers.is_unsure(record, threshold) else ""
    chance = record.sarcasm_probability
    return f"→ {verdict}{doubt}" + ("" if chance is None else f" ({answers.percent(chance)} chance of sarcasm)")


def _entries(record: Record) -> list[tuple[str, str]]:
    targets = targets_of(record)
    entries = [
        ("Sentence", record.sarcastic_sentence),
        ("Means", explanation_of(record)),
        ("Mocks", None if targets is None else "; ".join(span.text for span in targets) or "(no words marked)"),
        ("In the picture", "; ".join(map(box_text, record.boxes or ()))),
    ]
    for label in answers.other_labels(record):
        chance = "" if label.chance is None else f" ({answers.percent(label.chance)})"
        entries.append((label.task.capitalize(), label.name + chance + label.remark))
    entries.append(("Note", record.analysis_note or record.error))
    return [(name, words) for name, words in entries if words]
