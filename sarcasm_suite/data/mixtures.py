"""Several data sets as one, each with a weight."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sarcasm_suite._utils.paths import without_shared_folder
from sarcasm_suite.errors import SarcasmError, require_positive
from sarcasm_suite.records import Record
from sarcasm_suite.records.schema import AnyRecord

Roots: TypeAlias = str | Path | list[str] | dict[str, float]

_FIELD = "data_set"


class Part(NamedTuple):
    """``weight`` is how many times an epoch goes through the set."""

    name: str
    path: str
    weight: float


def is_mixture(root: object) -> bool:
    return isinstance(root, Mapping | Sequence) and not isinstance(root, str)


def parts(root: Roots) -> list[Part]:
    """Each set is named after its folder or file, or by as much of its path as tells it from the others."""
    paths = list(root) if isinstance(root, Mapping | list | tuple) else [root]
    weights = list(root.values()) if isinstance(root, Mapping) else [1.0] * len(paths)
    require_positive(**{f"The weight of {path}": weight for path, weight in zip(paths, weights, strict=True)})
    whole = [Path(path).expanduser().absolute() for path in paths]
    if not paths or len(set(whole)) < len(whole):
        raise SarcasmError("Name each data set once, and at least one. A weight of 2 uses a set twice.")
    stems = Counter(path.stem for path in whole)
    names = [
        path.stem if stems[path.stem] == 1 else shortened.as_posix()
        for path, shortened in zip(whole, without_shared_folder(whole), strict=True)
    ]
    return [Part(*each) for each in zip(names, map(str, paths), weights, strict=True)]


def absolute(root: Roots) -> Roots:
    """The same sets, by paths that hold in any working folder."""
    found = {str(Path(part.path).expanduser().absolute()): part.weight for part in parts(root)}
    return found if isinstance(root, Mapping) else list(found) if is_mixture(root) else next(iter(found))


def marked(record: AnyRecord, part: Part) -> AnyRecord:
    """The record with its set's name, in a field and before its id."""
    return replace(record, id=f"{part.name}/{record.id}", extra=record.extra | {_FIELD: part.name})


def set_of(record: Record) -> str:
    return record.extra[_FIELD]
