"""Recognise a file's format by its content, and a data set folder's files by their names."""

import re
from collections.abc import Iterator
from pathlib import Path

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers import (
    chat_logs,
    json_files,
    msti,
    not_prose,
    parquet,
    public_sets,
    rows,
    subtitles,
    tables,
    transcript,
    ttml,
    whatsapp,
    whisper,
    workbooks,
)
from sarcasm_suite.io.readers.conversations import conversation
from sarcasm_suite.io.readers.cues import Cue, timed_turns
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import values

_DATA_SUFFIXES = {"", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".parquet"}
_MEDIA_SUFFIXES = "mp4 m4v mkv mov webm avi ts m2ts mts mpg mpeg flv wmv mp3 m4a wav flac ogg opus aac wma aiff"
_NOT_DATA = re.compile(r"[._]|~\$|(readme|licen[cs]e|notice|citation)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*([{"\[\]]|$))')
_LINES_LOOKED_AT = 20


def read_entries(source: Source) -> Iterator[Entry]:
    """Choose a file's reader by its signature, and return what that reads.

    Raises:
        SarcasmError: The file is in no format that we read.
    """
    if source.layout:
        return public_sets.read_public(source, source.layout)
    if is_media(source.path):
        raise SarcasmError(f"{source.name} is sound or video. `sarcasm explain-and-classify` and ss.analyse take that.")
    with source.path.open("rb") as raw:
        signature = raw.read(4)
    if signature == b"PK\x03\x04":
        return _read_sheet(source, workbooks.open_workbook(source))
    if signature == b"PAR1":
        return parquet.read_parquet(source)
    if signature == b"\xd0\xcf\x11\xe0":
        raise SarcasmError(f"{source.name} is an old or encrypted Excel file. Save it as plain xlsx or CSV.")
    file = TextFile(source.path, source.name, source.encoding)
    if file.encoding == "cp1252" and not source.encoding:
        source.repairs[f"Files read as Windows-1252 ({argument('encoding', None)} names another)"] += 1
    numbered = enumerate(file.lines(limits.JSON_DOCUMENT_BYTES), 1)
    if with_nul := next((number for number, line in numbered if "\0" in line), None):
        source.repairs[f"Files with a NUL character, which may be a sign of damage (first in line {with_nul})"] += 1
    return _read_text(source, file)


def _read_text(source: Source, file: TextFile) -> Iterator[Entry]:
    """Go by how the file opens; else look for a table's header; else for cues or a chat below a title."""
    head = file.head()
    lines = [line for line in head.split("\n") if line.strip()][:_LINES_LOOKED_AT]
    if not lines:
        return iter(())
    if _JSON.match(head):
        return json_files.read_json(source, file)
    if ttml.SIGNATURE.match(head):
        return _timed(source, ttml.read_ttml(source, file))
    if subtitles.is_ass(lines):
        return _timed(source, subtitles.read_ass(source, file))
    if subtitles.has_cues(lines[:2]):
        return _timed(source, subtitles.read_cues(source, file))
    log_format = chat_logs.log_format(lines)
    if whatsapp.is_whatsapp(head) and (log_format is None or log_format is chat_logs.TIME_NAME_WORDS):
        return conversation(source, whatsapp.read_whatsapp(source, file))
    if any(msti.HEADER.fullmatch(line) for line in lines):
        return msti.read_msti(source, file)

    says_table = source.path.suffix.lower() in (".csv", ".tsv") or "text" in source.columns
    opens_with_a_name = transcript.is_transcript(lines) and transcript.split_speaker(lines[0])
    could_be_table = says_table or not (opens_with_a_name or (log_format and log_format.match(lines[0])))
    sheet = tables.open_delimited(source, file, says_table) if could_be_table else None
    if sheet and (says_table or len(sheet.header) > 1 or not (log_format or subtitles.has_cues(lines))):
        return _read_sheet(source, sheet)
    if source.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return json_files.read_json(source, file)
    if subtitles.has_cues(lines):
        return _timed(source, subtitles.read_cues(source, file))
    not_prose.refuse_markup(source, head)
    if says_table:
        raise tables.no_header(source, tables.first_row(file))
    if log_format and (log_format.is_line_by_line or not transcript.is_typed(lines)):
        return conversation(source, chat_logs.read_log(source, file, log_format))
    return _read_prose(source, file, lines)


def _read_prose(source: Source, file: TextFile, lines: list[str]) -> Iterator[Entry]:
    """Read a file that has no signature and no header as a typed transcript or as posts, unless it is neither."""
    if source.path.suffix.lower() in subtitles.SUFFIXES:
        raise SarcasmError(
            f"{source.name} has no cues. In SRT, each opens with a line such as 00:00:01,000 --> 00:00:02,500. "
            "If it is plain text, give it a name that ends in .txt."
        )
    not_prose.refuse_data(source, lines)
    if not transcript.is_typed(lines):
        not_prose.refuse_unknown_transcript(source, file.head(), lines)
    if not transcript.is_transcript(lines) and tables.looks_tabular(lines):
        raise tables.no_header(source, tables.first_row(file))
    if transcript.is_transcript(lines) and source.kind != "posts":
        return transcript.read_transcript(source, file)
    return transcript.read_lines(source, file)


def _read_sheet(source: Source, sheet: tables.Sheet) -> Iterator[Entry]:
    if not source.columns and whisper.is_table(sheet):
        return _timed(source, whisper.read_table(source, sheet))
    return rows.read_table(source, sheet)


def _timed(source: Source, cues: Iterator[Cue]) -> Iterator[Entry]:
    return conversation(source, timed_turns(cues, source))


def is_media(path: Path) -> bool:
    return path.suffix[1:].lower() in _MEDIA_SUFFIXES.split() and path.is_file()


def split_named(path: Path) -> str | None:
    """The split in a file's name: ``train.csv``, ``val_data_final_plain.json``, ``MaSaC_train_erc.json``."""
    found = {values.split(word) for word in re.split(r"[\W_]+", path.stem)}.intersection(values.SPLITS)
    return found.pop() if len(found) == 1 else None


def data_files(folder: Path) -> list[Path]:
    """The files of a data set folder: those of a public set, one for each split, or a single one."""
    if (folder / msti.TEXT_FOLDER).is_dir():
        folder = folder / msti.TEXT_FOLDER
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file() and path.suffix.lower() in _DATA_SUFFIXES and not _NOT_DATA.match(path.name)
    ]
    data_set = next(filter(None, map(public_sets.data_set_of, sorted(folder.iterdir()))), None)
    if data_set and data_set.layout:
        published = [folder / name for name in data_set.layout.splits if (folder / name).is_file()]
        others = [path for path in files if path.name not in data_set.files]
        if not any(split_named(path) or public_sets.data_set_of(path) for path in others):
            return published
        files = published + others
    by_split = [[path for path in files if split_named(path) == split] for split in values.SPLITS]
    for split, rivals in zip(values.SPLITS, by_split, strict=True):
        if len(rivals) > 1:
            raise SarcasmError(f"{folder} has several {split} files ({some(p.name for p in rivals)}). Keep one.")
    if by_split[0] or (any(by_split) and all(map(split_named, files))):
        return [rivals[0] for rivals in by_split if rivals]
    if len(files) != 1:
        found = f"it has {some(path.name for path in files)}" if files else "it has no data files"
        raise SarcasmError(f"{folder} should hold train, val and test files, or one data file, but {found}.")
    return files
