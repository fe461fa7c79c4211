"""Text in whatever encoding it was saved, as lines, CSV rows or JSON values."""

import codecs
import csv
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import charset_normalizer

from sarcasm_suite._utils import limits
from sarcasm_suite.errors import SarcasmError, argument

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_FILLED, _TOO_DEEP = re.compile(r"\S"), f"it is nested more than {limits.NESTING} levels deep"


def detect_encoding(path: Path, name: str) -> str:
    """Return UTF-8 for a file that is valid as that, and otherwise what charset-normalizer finds.

    Raises:
        SarcasmError: The file isn't text, is in another code page, or mixes two encodings.
    """
    with path.open("rb") as file:
        first_other = next((number for number, line in enumerate(file, 1) if not _is_utf_8(line, number)), None)
        if first_other is None:
            return "utf-8"
        file.seek(0)
        telling = [line for line in file if not line.isascii() or b"\0" in line]  # ASCII would outweigh these
    sample = b"".join(telling)
    is_wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or _has_many_nuls(sample)
    candidates = _WIDE if is_wide else ["cp1252"]  # other code pages look too alike to guess among
    found = charset_normalizer.from_bytes(sample, threshold=0.5, cp_isolation=candidates).best()
    remedy = f"Save it as UTF-8, or name its encoding, as in {argument('encoding', 'cp1251')}."
    if candidates != _WIDE and any(_is_utf_8(line, 1) and not line.isascii() for line in telling):
        raise SarcasmError(f"{name}, line {first_other}: this line isn't UTF-8, though others are. {remedy}")
    if found is None:
        raise SarcasmError(f"{name} is not a text file in Unicode or Windows-1252, a workbook or Parquet. {remedy}")
    return found.encoding


def _is_utf_8(line: bytes, number: int) -> bool:
    """UTF-16 without a mark may be valid UTF-8 too, and gives itself away by the NULs in its first line."""
    return line.decode(errors="ignore").encode() == line and not (number == 1 and _has_many_nuls(line))


def _has_many_nuls(content: bytes) -> bool:
    """UTF-16 has a NUL in each line end and each Latin letter. A stray one is no sign of it."""
    return content.count(b"\0") >= max(2, content.count(b"\n"))


class TextFile:
    """A file that can be read more than once, with every line end as ``\\n``."""

    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path, self.name = path, name
        self.encoding = encoding or detect_encoding(path, name)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SarcasmError(f"Unknown encoding {encoding!r}. Some names: utf-8, cp1251, shift_jis, gbk.") from None

    def lines(self, longest: int = 8 * limits.RECORD_CHARACTERS) -> Iterator[str]:
        number = 0
        try:
            with self.path.open(encoding=self.encoding) as file:
                while line := file.readline(longest + 1):
                    number += 1
                    if len(line) > longest:
                        raise SarcasmError(f"{self.line(number)}: over the limit of {longest:,} characters.")
                    yield line.removeprefix("\ufeff")  # files joined with `cat` have marks in the middle
        except UnicodeError:
            raise SarcasmError(f"{self.name} is cut off or isn't valid {self.encoding}. Save it as UTF-8.") from None

    def head(self, characters: int = 65536) -> str:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            return file.read(characters).lstrip("\ufeff")

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"

    def csv_rows(self, separator: str, skip: int = 0, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, with the line that it starts on."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.RECORD_CHARACTERS))
        reader, start = csv.reader(islice(self.lines(), skip, None), delimiter=separator, strict=True, **dialect), skip
        try:
            for cells in reader:
                yield start + 1, cells
                start = skip + reader.line_num
        except csv.Error as error:
            cause = f'a quotation mark is unbalanced ({error}). Inside a quoted cell, write " as ""'
            cause = f"over the limit of {limits.RECORD_CHARACTERS:,} characters" if "limit" in str(error) else cause
            raise SarcasmError(f"{self.line(start + 1)}: {cause}.") from None

    def json_lines(self) -> Iterator[tuple[int, Any]]:
        """Each line's number and its value, or the ``ValueError`` that says why it has none."""
        for number, line in enumerate(self.lines(), 1):
            try:
                if line.strip():
                    yield number, parse_json(line)
            except json.JSONDecodeError as error:
                yield number, ValueError(f"not valid JSON ({error.msg}, column {error.pos + 1})")
            except ValueError as error:
                yield number, error

    def json_values(self) -> list[Any]:
        """One JSON value, or several after each other as `jq` prints them."""
        if self.path.stat().st_size > limits.JSON_DOCUMENT_BYTES:
            limit = limits.JSON_DOCUMENT_BYTES // 2**20
            raise SarcasmError(f"{self.name} is over the limit of {limit} MB for a JSON document. Use JSON Lines.")
        text, found, end = "".join(self.lines(limits.JSON_DOCUMENT_BYTES)), [], 0
        try:
            while start := _FILLED.search(text, end):
                value, end = _DECODER.raw_decode(text, start.start())
                found.append(value)
        except json.JSONDecodeError as error:
            raise SarcasmError(
                f"{self.line(error.lineno)}: not valid JSON ({error.msg}, column {error.colno})."
            ) from None
        except (ValueError, RecursionError) as error:
            raise SarcasmError(f"{self.name}: {_TOO_DEEP if isinstance(error, RecursionError) else error}.") from None
        return found

    def beside(self, name: str) -> Self | None:
        """Another file of the same folder, if it is there."""
        path = self.path.with_name(name)
        return type(self)(path, str(path)) if path.is_file() else None


def parse_json(source: str) -> Any:
    """``json.loads`` that refuses repeated keys and deep nesting. Syntax errors stay ``JSONDecodeError``."""
    try:
        return _DECODER.decode(source)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {key!r} stands twice in one object")
    return result


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def open_archive(path: Path) -> zipfile.ZipFile:
    """Open a zip to read members from. Nothing is ever unpacked to disk, so no member can land outside it."""
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise SarcasmError(f"{path} is cut off or isn't a zip file.") from None
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        archive.close()
        raise SarcasmError(f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**20} MB.")
    return archive
