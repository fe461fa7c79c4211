"""The public data sets, from pinned commits and checked against SHA-256 sums."""

import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import BinaryIO

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.files import atomic, file_digest
from sarcasm_suite._utils.notices import log
from sarcasm_suite.datasets import DATA_SETS
from sarcasm_suite.errors import SarcasmError, unknown

_TIMEOUT_SECONDS = 30


# Not pooch: it caps no download, copies from no local folder, and overwrites a file that differs.
def fetch(name: str, folder: Path, mirror: str | None = None) -> Path:
    """Fetch what is missing. ``mirror`` is a URL or a local folder laid out as a fetched one is."""
    if name not in DATA_SETS:
        raise SarcasmError(f"{unknown('data set', name, DATA_SETS)} `sarcasm data fetch --help` lists them.")
    data = DATA_SETS[name]
    for file, checksum in data.files.items():
        target = folder / file
        if target.is_file():
            if file_digest(target) != checksum:
                raise SarcasmError(f"{target} differs from the published file. Move it away to fetch that again.")
            continue
        log.info(f"Fetching {file}")
        base = mirror or data.folder_url(file)
        with _opened(base, file) as source, atomic(target) as partial:
            partial.write_bytes(source.read(limits.UNPACKED_BYTES))  # a source may never end
            if file_digest(partial) != checksum:
                raise SarcasmError(f"{file} from {base} has the wrong SHA-256, so it wasn't kept.")
    log.warning(f"{data.credit or name}. {data.terms.rstrip('.')}. {data.note}".strip())
    return folder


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
