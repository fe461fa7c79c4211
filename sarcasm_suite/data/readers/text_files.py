"""Text in whatever encoding it was saved."""

import codecs
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from sarcasm_suite.data import limits
from sarcasm_suite.errors import SarcasmError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")
_CHUNK = 2**20


def detect_encoding(path: Path, name: str) -> str:
    """UTF-8, UTF-16 or Windows-1252. A file that mixes two is refused, since either reading would garble it."""
    with path.open("rb") as file:
        head = file.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) / 20, 10 * min(even, odd)):
            return "utf-16-be" if even > odd else "utf-16-le"
        raise SarcasmError(f"{name} is not a text file. We read JSON, JSON Lines, CSV, TSV, xlsx and transcripts.")
    first_bad, any_good, line = 0, False, 1
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        while chunk := file.read(_CHUNK):
            if not chunk.isascii():
                any_good = any_good or bool(_DECODED.search(chunk))
                if not first_bad and (bad := _UNDECODED.search(chunk)):
                    first_bad = line + chunk.count("\n", 0, bad.start())
            line += chunk.count("\n")
    if first_bad and any_good:
        raise SarcasmError(f"{name}, line {first_bad}: this line isn't UTF-8, though others are. Save it as UTF-8.")
    return "cp1252" if first_bad else "utf-8"


class TextFile:
    """A file that can be read more than once, with every line end as ``\\n``."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.encoding = detect_encoding(path, name)

    def lines(self, longest: int = 8 * limits.RECORD_CHARACTERS) -> Iterator[str]:
        number = 0
        try:
            with self.path.open(encoding=self.encoding) as file:
                while line := file.readline(longest + 1):
                    number += 1
                    if len(line) > longest:
                        raise SarcasmError(f"{self.name}, line {number}: over the limit of {longest:,} characters.")
                    yield line.removeprefix("\ufeff")  # files joined with `cat` have marks in the middle
        except UnicodeError:
            raise SarcasmError(f"{self.name} is cut off or isn't valid {self.encoding}. Save it as UTF-8.") from None

    def head(self, characters: int = 65536) -> str:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            return file.read(characters).lstrip("\ufeff")

    def beside(self, name: str) -> Self | None:
        """Another file of the same folder, if it is there."""
        path = self.path.with_name(name)
        return type(self)(path, str(path)) if path.is_file() else None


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
