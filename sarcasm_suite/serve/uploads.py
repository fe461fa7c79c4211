"""An uploaded file, which waits on disk until its results are there, so that a restart takes it up again."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from sarcasm_suite._utils.files import atomic, check_version
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader
from sarcasm_suite.io.reading import Located
from sarcasm_suite.pipeline.turns import chosen_turns
from sarcasm_suite.records import Broken, Findings, Record
from sarcasm_suite.serve import guards
from sarcasm_suite.serve.requests import Turns, at_most

FORMAT_VERSION = 1
SUFFIX = ".upload"


@dataclass(frozen=True)
class Upload:
    """A file's bytes, its name, and how it is to be read. On disk it is a line of JSON, and then the bytes."""

    content: bytes
    name: str
    columns: dict[str, str] = field(default_factory=dict)
    turns: Turns | None = None
    speaker: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    themes: bool = False

    @classmethod
    def load(cls, path: Path) -> Self:
        header, _, content = path.read_bytes().partition(b"\n")
        try:
            options = json.loads(header)
            check_version(path, options.pop("format_version"), FORMAT_VERSION)
            return cls(content, **options)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SarcasmError(f"{path} is damaged.") from None

    def save(self, path: Path) -> None:
        options = asdict(self) | {"format_version": FORMAT_VERSION}
        del options["content"]
        with atomic(path) as partial:
            partial.write_bytes(json.dumps(options).encode() + b"\n" + self.content)

    def read(self) -> tuple[list[Record | Broken], Findings]:
        """Return the records to analyse, and what reading found. No path that the file names is opened."""
        reader = Reader(
            "dialogues",
            self.columns,
            self.skip_invalid,
            open_files=False,
            encoding=self.encoding,
            keep_rows=True,
            follow_paths=False,
        )
        findings, suffix = Findings(), Path(self.name).suffix.lower()
        with TemporaryDirectory() as folder:
            path = Path(folder, f"upload{suffix}" if suffix in (".csv", ".tsv", ".json", ".jsonl") else "upload")
            path.write_bytes(self.content)
            try:
                records = at_most(guards.TABLE_ROWS, reader.scan(Located(path, self.name), None, findings))
            except SarcasmError as error:
                error.args = (str(error).replace(str(path), self.name),)
                raise
            reader.settle(findings, self.name)
        chosen = chosen_turns(records, self.turns, self.speaker, findings.repairs)
        return at_most(guards.TABLE_ROWS, chosen), findings
