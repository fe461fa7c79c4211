"""The JSON and the tables that Whisper and its ports write, as cues."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

from sarcasm_suite.io.readers.cues import Cue
from sarcasm_suite.io.readers.entry import EARLY, Source
from sarcasm_suite.io.readers.subtitles import ODD_CUES
from sarcasm_suite.io.readers.tables import Sheet
from sarcasm_suite.records import Fields, values

# Where each program keeps its segments, and the key that holds their times.
_LAYOUTS = {"segments": "start", "chunks": "timestamp", "transcription": "offsets"}
_SHORTEST_MILLISECONDS = 200  # a usual segment lasts longer than this, and never this many seconds


def segments_of(document: object) -> list[object] | None:
    """Return the segments of a JSON document, or None if it is no transcription."""
    if not isinstance(document, dict) or document.keys() & {"turns", "read_as", "labels"}:
        return None
    for key, times in _LAYOUTS.items():
        segments = document.get(key)
        if isinstance(segments, list) and any(isinstance(one, dict) and {times, "text"} <= {*one} for one in segments):
            return segments
    return None


def read_segments(source: Source, segments: Sequence[object]) -> Iterator[Cue]:
    for segment in segments:
        try:
            if not isinstance(segment, dict):
                raise ValueError("a segment must be an object")
            start, end = _times(segment)
            yield Cue(start, end, values.text(segment["text"], "text"), values.key(segment.get("speaker")))
        except (KeyError, TypeError, ValueError):
            source.repairs[ODD_CUES] += 1


def _times(segment: Fields) -> tuple[float, float]:
    if "offsets" in segment:
        offsets = segment["offsets"]
        return values.number(offsets["from"], "start") / 1000, values.number(offsets["to"], "end") / 1000
    start, end = (segment["start"], segment.get("end")) if "start" in segment else segment["timestamp"]
    return values.number(start, "start"), values.number(start if end is None else end, "end")


def is_table(sheet: Sheet) -> bool:
    """Tell Whisper's table by its columns, and by times that are whole milliseconds."""
    if set(_columns(sheet)) - {"", "speaker"} != {"start", "end", "text"}:
        return False
    cues = [_cue_of_row(sheet, cells) for _, cells in islice(sheet.rows(), EARLY)]
    lengths = [1000 * (cue.end - cue.start) for cue in cues if cue]
    return bool(lengths) and 2 * len(lengths) >= len(cues) and median(lengths) >= _SHORTEST_MILLISECONDS


def read_table(source: Source, sheet: Sheet) -> Iterator[Cue]:
    for _, cells in sheet.rows():
        if cue := _cue_of_row(sheet, cells):
            yield cue
        else:
            source.repairs[ODD_CUES] += 1


def _columns(sheet: Sheet) -> list[str]:
    return [name.strip().lower() for name in sheet.header]


def _cue_of_row(sheet: Sheet, cells: list[str]) -> Cue | None:
    columns = _columns(sheet)
    row = dict(zip(columns, cells, strict=False))
    start, end = values.key(row.get("start")), values.key(row.get("end"))
    if not all(time.isdecimal() and len(time) < 12 for time in (start, end)):
        return None
    text = " ".join([row.get("text", ""), *cells[len(columns) :]])  # Whisper quotes nothing
    return Cue(int(start) / 1000, int(end) / 1000, text, row.get("speaker", "").strip())
