"""Recognise a file's format by its content, and a data set folder's files by their names."""

import re
from collections.abc import Iterator
from pathlib import Path

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.io.readers import (
    json_files,
    msti,
    parquet,
    public_sets,
    rows,
    subtitles,
    tables,
    transcript,
    whatsapp,
    workbooks,
)
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import values

_DATA_SUFFIXES = {"", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".parquet"}
_MEDIA_SUFFIXES = "mp4 m4v mkv mov webm avi ts m2ts mts mpg mpeg flv wmv mp3 m4a wav flac ogg opus aac wma aiff"
_NOT_DATA = re.compile(r"[._]|~\$|(readme|licen[cs]e|notice|citation)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*([{"\[\]]|$))')
_NOT_PROSE = {
    "Python lists or dicts": re.compile(r"""\s*(\[\s*['\d].*,.*\]|\(\s*['"\d].*,.*\)|\{\s*'.*:.*\}),?\s*"""),
    "numbers": re.compile(r"([\s,;]*[-+]?\d[\d.]*+(e[-+]?\d+)?)++\s*"),
}


def read_entries(source: Source) -> Iterator[Entry]:
    if source.layout:
        return public_sets.read_public(source, source.layout)
    if is_media(source.path):
        raise SarcasmError(f"{source.name} is sound or video. `sarcasm explain-and-classify` and ss.analyse take that.")
    with source.path.open("rb") as raw:
        signature = raw.read(4)
    if signature == b"PK\x03\x04":
        return rows.read_table(source, workbooks.open_workbook(source))
    if signature == b"PAR1":
        return parquet.read_parquet(source)
    if signature == b"\xd0\xcf\x11\xe0":
        raise SarcasmError(f"{source.name} is an old or encrypted Excel file. Save it as plain xlsx or CSV.")
    file = TextFile(source.path, source.name, source.encoding)
    if file.encoding == "cp1252" and not source.encoding:
        source.repairs[f"Files read as Windows-1252 ({argument('encoding', None)} names another)"] += 1
    head = file.head()
    lines = [line for line in head.split("\n") if line.strip()][:20]
    suffix = source.path.suffix.lower()
    if not lines:
        return iter(())
    if _JSON.match(head):
        return json_files.read_json(source, file)
    if format_name := subtitles.subtitle_format(head):
        return subtitles.read_subtitles(source, file, format_name)
    if whatsapp.OPENING.match(lines[0]) and any(re.search(r":\s\S", line) for line in lines):
        return whatsapp.read_whatsapp(source, file)
    if any(msti.HEADER.fullmatch(line) for line in lines):
        return msti.read_msti(source, file)
    named = [transcript.split_speaker(line) is not None for line in lines]
    spoken = 2 * sum(named) >= len(lines) or (named[0] and sum(named) > 1)
    says_table = suffix in (".csv", ".tsv")
    if (says_table or not (spoken and named[0])) and (table := tables.open_delimited(source, file, says_table)):
        return rows.read_table(source, table)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_files.read_json(source, file)
    for what, pattern in _NOT_PROSE.items():
        if not says_table and 2 * sum(bool(pattern.fullmatch(line)) for line in lines) > len(lines):
            raise SarcasmError(
                f"The lines of {source.name} are {what}, such as {lines[0].strip()[:60]!r}, and not posts. "
                "Save the text as JSON Lines, or as a table with a header."
            )
    if says_table or (not spoken and _looks_tabular(lines)):
        raise tables.no_header(source, re.split("[,;\t|]", lines[0]))
    return (transcript.read_transcript if spoken and source.kind != "posts" else transcript.read_lines)(source, file)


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


def _looks_tabular(lines: list[str]) -> bool:
    """The same number of separators on every line. Prose puts a space after its commas."""
    patterns = (r",(?! )", r";(?! )", r"\t", r"\|")
    counts = [{len(re.findall(pattern, line)) for line in lines} for pattern in patterns]
    return len(lines) > 1 and any(len(found) == 1 and found != {0} for found in counts)
