"""A study's protocols: their folds on disk, and the folds' results put together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any

from sarcasm_suite._utils.files import slug, write_text
from sarcasm_suite.data import by_split
from sarcasm_suite.data.fold_files import MUSTARD_FOLDS, published_folds
from sarcasm_suite.data.protocols import Protocol
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, write
from sarcasm_suite.metrics import Scores
from sarcasm_suite.records import Record
from sarcasm_suite.training.config import Request

_READING = ("columns", "skip_invalid", "allow_missing_pictures", "encoding")


class Unavailable(Exception):
    """What a row needs, and wasn't given."""


def filled(options: Mapping[str, Any], inputs: Mapping[str, str]) -> dict[str, Any]:
    """With each ``$name`` replaced by that input."""
    needed = {key: value[1:] for key, value in options.items() if isinstance(value, str) and value.startswith("$")}
    if absent := [each for each in needed.values() if each not in inputs]:
        raise Unavailable(f"needs {' '.join(f'--input {each}=PATH' for each in absent)}")
    return {**options, **{key: inputs[name] for key, name in needed.items()}}


@dataclass
class Folds:
    """Writes ``out/data/<protocol>/fold-N``, and ``gold.jsonl`` with the test records of all the folds."""

    protocols: Mapping[str, Mapping[str, Any]]
    inputs: Mapping[str, str]
    request: Request
    out: Path
    _made: dict[str, list[Path]] = field(default_factory=dict)

    def folders(self, name: str, config: Mapping[str, Any]) -> list[Path]:
        if "data.root" in config:
            raise SarcasmError(f"The protocol {name} says what the data is, so its rows can't have a data.root.")
        if name not in self._made:
            self._made[name] = self._write(self.out / "data" / slug(name), self._divide(name))
        return self._made[name]

    def _divide(self, name: str) -> list[list[Record]]:
        flags, given = self.request.flags, self.protocols[name]
        options = filled({**given, **({"data": flags["data.root"]} if "data.root" in flags else {})}, self.inputs)
        if not isinstance(root := options.pop("data", None), str):
            raise SarcasmError(f"The protocol {name} needs one data set: its own data, or --data.root.")
        records = Reader(**{key: flags[f"data.{key}"] for key in _READING if f"data.{key}" in flags}).read(root)
        if options.get("folds") == "published":
            options["folds"] = published_folds(Path(root))
            if options["folds"] is None:
                raise Unavailable(f"needs the published folds, as {MUSTARD_FOLDS} in {root}")
        if (only := options.get("only")) and not any(getattr(each, only, None) for each in records):
            raise Unavailable(f"requires {only}, and the data has none")
        return Protocol(**options).divide(records)

    def _write(self, folder: Path, folds: Sequence[Sequence[Record]]) -> list[Path]:
        files = {folder / "gold.jsonl": [each for fold in folds for each in fold if each.split == "test"]}
        for number, fold in enumerate(folds, 1):
            files |= {folder / f"fold-{number}" / f"{split}.jsonl": own for split, own in by_split(fold).items()}
        for path, records in files.items():
            if path.exists() and [each.id for each in Reader(open_files=False).read(path)] != [r.id for r in records]:
                raise SarcasmError(f"{path} has other records than the protocol now gives. Choose another --out.")
        for path, records in files.items():
            write(records, path)
        return [folder / f"fold-{number}" for number in range(1, len(folds) + 1)]


def mean_scores(folds: Sequence[Scores]) -> Scores:
    """The mean of each score that every fold has."""

    def averaged(each: Sequence[Any]) -> Any:
        if all(isinstance(own, dict) for own in each):
            return mean_scores(each)
        return mean(each) if all(isinstance(own, float) for own in each) else None if None in each else each[0]

    return {name: averaged([fold.get(name) for fold in folds]) for name in folds[0]}


def gather(files: Sequence[Path], out: Path) -> None:
    write_text(out, "".join(path.read_text(encoding="utf-8") for path in files))
