"""Timed records as SRT or WebVTT: what is said and, under it, what it means."""

import html
import re
from collections.abc import Iterable, Iterator

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import Record, as_dialogue
from sarcasm_suite.records.wording import explanation_of, label_text

SUFFIXES = (".srt", ".vtt")


def subtitle_lines(records: Iterable[Record], suffix: str) -> Iterator[str]:
    from pysubs2.formats.subrip import SubripFormat

    is_vtt = suffix == ".vtt"
    yield "WEBVTT\n\n" * is_vtt
    for number, (start, end, lines) in enumerate((cue for record in records for cue in _cues(record)), 1):
        times = " --> ".join(SubripFormat.ms_to_timestamp(round(1000 * each)) for each in (start, end))
        text = "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
        # SRT has no escapes, so an invisible joiner breaks up whatever a player would take for a tag or a time.
        text = html.escape(text, quote=False) if is_vtt else re.sub(r"<|\{|--(?=>)", "\\g<0>\u2060", text)
        yield f"{number}\n{times.replace(',', '.') if is_vtt else times}\n{text}\n\n"


def _cues(record: Record) -> Iterator[tuple[float, float, list[str]]]:
    if record.error is not None:
        return
    record = as_dialogue(record)
    turns = record.turns
    labels = [text for text in label_text(record) if ": no (" not in text and ": neutral (" not in text]
    notes = [f"[{', '.join(labels)}]" if labels else "", f"→ {said}" if (said := explanation_of(record)) else ""]
    if record.start is not None and record.end is not None:
        yield record.start, record.end, [str(turns[-1]), *notes]
    elif all(turn.start is not None and turn.end is not None for turn in turns):
        for turn in turns:
            yield turn.start or 0, turn.end or 0, [str(turn), *(notes if turn is turns[-1] else ())]
    else:
        raise SarcasmError(f"Subtitles need a start and an end, and record {record.id} has none. Write .csv or .jsonl.")
