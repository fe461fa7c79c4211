"""The published MSTI layout: tagged words, a text file of boxes for each tweet, and pictures."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from sarcasm_suite._utils.text_files import TextFile, open_archive
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import Fields, values

TEXT_FOLDER, BOX_FOLDER, PICTURE_FOLDER = "Textual target labels", "Visual target labels", "images"
HEADER = re.compile(r"\s*IMGID\s*:\s*(\S+)\s*", re.IGNORECASE)

_TAGGED = re.compile(r"[ \t]*(.+?)[ \t]+(O|[BI]-ST?)\s*", re.IGNORECASE)
_PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".gif"}


def read_msti(source: Source, file: TextFile) -> Iterator[Entry]:
    parent = source.path.absolute().parent
    root = parent.parent if parent.name == TEXT_FOLDER else parent
    box_files = _box_files(root)
    pictures = {p.stem: p for p in sorted((root / PICTURE_FOLDER).glob("*")) if p.suffix.lower() in _PICTURE_SUFFIXES}
    for start, name, lines in _tweets(file):
        fields: Fields = {"id": name}
        where = source.line(start)
        try:
            tagged = []
            for number, line in lines:
                if not (found := _TAGGED.fullmatch(line)):
                    where = source.line(number)
                    raise ValueError(f"expected a word and one of B-S, I-S or O, not {line.strip()[:40]!r}")
                tagged.append((found[1], found[2][0].upper()))
            fields |= {"text": " ".join(word for word, _ in tagged), "targets": _spans(tagged, source)}
            if name in box_files:
                fields["boxes"] = _boxes(box_files[name], name)
            if pictures:
                fields["image"] = str(pictures.get(name, root / PICTURE_FOLDER / f"{name}.jpg"))
            yield Entry(where, fields)
        except ValueError as error:
            yield Entry(where, fields, str(error))


def _tweets(file: TextFile) -> Iterator[tuple[int, str, list[tuple[int, str]]]]:
    tweet: tuple[int, str, list[tuple[int, str]]] | None = None
    for number, line in enumerate(file.lines(), 1):
        if header := HEADER.fullmatch(line):
            if tweet:
                yield tweet
            tweet = (number, header[1], [])
        elif tweet and line.strip():
            tweet[2].append((number, line))
    if tweet:
        yield tweet


def _spans(tagged: list[tuple[str, str]], source: Source) -> list[dict[str, int]]:
    spans: list[dict[str, int]] = []
    offset, previous = 0, "O"
    for word, tag in tagged:
        if tag == "I" and previous != "O":
            spans[-1]["end"] = offset + len(word)
        elif tag != "O":
            spans.append({"start": offset, "end": offset + len(word)})
            if tag == "I":
                source.repairs["Targets that open with I-S, read as targets"] += 1
        offset, previous = offset + len(word) + 1, tag
    return spans


def _box_files(root: Path) -> dict[str, bytes]:
    if (root / BOX_FOLDER).is_dir():
        return {path.stem: path.read_bytes() for path in (root / BOX_FOLDER).glob("*.[tT][xX][tT]")}
    zipped = root / f"{BOX_FOLDER}.zip"
    if not zipped.is_file():
        return {}
    with open_archive(zipped) as archive:
        try:
            return {PurePosixPath(n).stem: archive.read(n) for n in archive.namelist() if n.lower().endswith(".txt")}
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise SarcasmError(f"{zipped} can't be read ({error}). Fetch it again.") from None


def _boxes(content: bytes, name: str) -> list[list[float]]:
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    numbers = [values.number(word, f"each value in {name}.txt") for word in re.findall(r"[^\s,]+", text)]
    if len(numbers) % 5:
        raise ValueError(f"{name}.txt holds {len(numbers)} numbers, and each box needs five: x1 y1 x2 y2 class")
    return [numbers[start : start + 4] for start in range(0, len(numbers), 5) if any(numbers[start : start + 4])]
