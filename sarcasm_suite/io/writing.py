"""Records to JSON Lines, JSON, CSV, TSV, xlsx, Parquet or subtitles. A file is complete or absent."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sarcasm_suite._utils.files import atomic, check_not_stored
from sarcasm_suite.errors import unknown
from sarcasm_suite.io.replacing import keep_review
from sarcasm_suite.io.writers import delimited, json_files, subtitles
from sarcasm_suite.io.writers.sheets import Sheet, sheet_of
from sarcasm_suite.records import Record

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SUFFIXES = (".jsonl", ".ndjson", ".json", *TABLE_SUFFIXES, *subtitles.SUFFIXES)


def write(records: Iterable[Record], path: str | os.PathLike[str], *, relative_to: Path | None = None) -> None:
    """Write records to a file. The results for a table have that table's columns first, as they came.

    If new predictions replace a reviewed file, its review is kept beside it, and applies to them.

    Example:
        >>> ss.write(ss.analyse(Path("chats.csv")), "results.xlsx")

    Args:
        records: Dialogues or posts.
        path: The file, whose extension says the format.
        relative_to: The folder that paths in the file start from, if not the file's own.

    Raises:
        SarcasmError: The extension is unknown, the format can't hold the records, or the file is part of a model.
    """
    path = Path(path)
    suffix = check_format(path)
    folder = (relative_to or path.parent).absolute()
    marks: set[bool | None] = set()

    def noting_marks() -> Iterator[Record]:
        for record in records:
            if record.models is not None or record.reviewed:
                marks.add(record.reviewed)
            yield record

    with atomic(path) as partial:
        _write(noting_marks(), partial, suffix, folder)
        are_new_predictions = None in marks and True not in marks
        if are_new_predictions and suffix not in subtitles.SUFFIXES:
            keep_review(path)


def check_format(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise unknown("file extension", path.suffix, SUFFIXES)
    check_not_stored(path)
    return path.suffix.lower()


def _write(records: Iterable[Record], path: Path, suffix: str, folder: Path) -> None:
    if suffix in TABLE_SUFFIXES:
        with sheet_of(records, folder) as sheet:
            _write_table(sheet, path, suffix)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if suffix in subtitles.SUFFIXES:
            file.writelines(subtitles.subtitle_lines(records, suffix))
        elif suffix == ".json":
            json_files.write_array((record.to_dict(folder) for record in records), file)
        else:
            json_files.write_lines((record.to_dict(folder) for record in records), file)


def _write_table(sheet: Sheet, path: Path, suffix: str) -> None:
    """The writers of xlsx and Parquet are imported here, since their libraries are slow to load."""
    if suffix == ".xlsx":
        from sarcasm_suite.io.writers.workbooks import write_workbook

        write_workbook(sheet, path)
    elif suffix == ".parquet":
        from sarcasm_suite.io.writers.parquet import write_parquet

        write_parquet(sheet, path)
    else:
        delimited.write_delimited(sheet, path, "," if suffix == ".csv" else "\t")
