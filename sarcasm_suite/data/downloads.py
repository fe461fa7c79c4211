"""The public data sets, from pinned commits and checked against SHA-256 sums."""

import shutil
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import BinaryIO

from sarcasm_suite._files import atomic, file_digest
from sarcasm_suite._notices import log
from sarcasm_suite.data import limits
from sarcasm_suite.errors import SarcasmError, unknown

_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class DataSet:
    base: str
    files: Mapping[str, str]  # path: SHA-256
    note: str


DATA_SETS = {
    "wits": DataSet(
        f"{_GITHUB}/LCS2-IIITD/MAF/59a464be5ccad351acce81aca63f5903ec349d8a/Data/Text",
        {
            "train_data_final_plain.json": "fe5a31d65d2f21aa0874abb4688fa6eab0b8864537239ee3edb938682b5588ef",
            "val_data_final_plain.json": "0edbbc2f16afc285f31574ccfff714de96050df55ccf6a01eef1e3dad98d8f29",
            "test_data_final_plain.json": "817d1f44d471f8d6480b541f77d04d088e953d67578358b201ca509994a6235c",
        },
        "WITS (Kumar et al., ACL 2022) states no licence. This is its text; github.com/LCS2-IIITD/MAF links to its "
        "audio and video features, which `sarcasm features --import` reads.",
    ),
    "msti": DataSet(
        f"{_GITHUB}/wjq-learning/MSTI/c0e322478f9a65450e974cb327e621bfff2dd386/datasets",
        {
            "Textual target labels/train": "b9c10090c14ea2d5368141a186ece0f297c6ef300c0532203174c25ab60452b3",
            "Textual target labels/val": "157093d25632d4901751c3dd59524d7fd378a759739001183bd0b36861cc1983",
            "Textual target labels/test": "edf2ec2613fa157dfed20664132ff98f74a4eba1583a457b567dbc96e09a361b",
            "Visual target labels.zip": "577768394a215761569614f9604e8b99c03f6ee8035248921d589db18ff5e20e",
        },
        "MSTI (Wang et al., ACL 2022) states no licence. These are its labels. The pictures are on Baidu Netdisk, "
        "linked from github.com/wjq-learning/MSTI: put them in images/<id>.jpg in this folder.",
    ),
    "mustard": DataSet(
        f"{_GITHUB}/soujanyaporia/MUStARD/b34b5134beeec42a36cdac79330637de9cc9894e/data",
        {"sarcasm_data.json": "ec9533032c5f143f197cb5fa5d4b29ab9bf56a20b0dc05d5b31d052f5957d39c"},
        "MUStARD's labels (Castro et al., ACL 2019) are under the MIT licence. Its clips are linked from "
        "github.com/soujanyaporia/MUStARD: put them in clips/<id>.mp4 in this folder.",
    ),
}


def fetch(name: str, folder: Path, mirror: str | None = None) -> Path:
    """Fetch what is missing. ``mirror`` is a URL or a local folder with the same files."""
    if name not in DATA_SETS:
        raise unknown("data set", name, DATA_SETS)
    data = DATA_SETS[name]
    for file, checksum in data.files.items():
        target = folder / file
        if target.is_file():
            if file_digest(target) != checksum:
                raise SarcasmError(f"{target} differs from the published file. Move it away to fetch that again.")
            continue
        log.info(f"Fetching {file}")
        with _opened(mirror or data.base, file) as source, atomic(target) as partial:
            with partial.open("wb") as copy:
                shutil.copyfileobj(_Capped(source), copy)
            if file_digest(partial) != checksum:
                raise SarcasmError(f"{file} from {mirror or data.base} has the wrong SHA-256, so it wasn't kept.")
    log.warning(data.note)
    return folder


class _Capped:
    """Stops reading a source that never ends."""

    def __init__(self, source: BinaryIO) -> None:
        self.source, self.left = source, limits.UNPACKED_BYTES

    def read(self, size: int = -1) -> bytes:
        chunk = self.source.read(min(size, self.left))
        self.left -= len(chunk)
        return chunk


@contextmanager
def _opened(base: str, file: str) -> Iterator[BinaryIO]:
    remote = base.startswith(("http://", "https://"))
    address = f"{base.rstrip('/')}/{urllib.parse.quote(file)}"
    try:
        with (
            urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS)
            if remote
            else (Path(base) / file).open("rb") as source
        ):
            yield source
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", None) or error
        raise SarcasmError(
            f"Can't fetch {file} from {base}: {cause}. Try again, or give --mirror URL_OR_FOLDER."
        ) from None
