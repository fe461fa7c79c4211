"""Folds that someone else chose."""

import codecs
import json
import pickle
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.records import Record

MUSTARD_FOLDS = "split_indices.p"


def published_folds(root: Path) -> Path | None:
    """MUStARD's own file in a data set's folder, or ``<folder>-folds.json`` beside it."""
    folder = root if root.is_dir() else root.parent
    return next(filter(Path.is_file, (folder / MUSTARD_FOLDS, Path(f"{folder.absolute()}-folds.json"))), None)


def read_folds(path: Path, records: Sequence[Record]) -> list[set[str]]:
    """Each fold's test ids: from a JSON list of such lists, or from MUStARD's pairs of train and test positions."""
    try:
        if path.suffix == ".p":
            with path.open("rb") as file:
                folds = [[records[row].id for row in test] for _, test in _Arrays(file, encoding="latin1").load()]
        else:
            folds = json.loads(path.read_bytes())
        if not folds or not all(isinstance(fold, list) and fold for fold in folds):
            raise ValueError("it isn't a list of lists")
    except (OSError, ValueError, TypeError, IndexError, EOFError, pickle.UnpicklingError) as error:
        raise SarcasmError(f"{path} should list each fold's test ids, as JSON: {error}.") from None
    uses = Counter(str(id) for fold in folds for id in fold)
    if strange := uses.keys() - {each.id for each in records}:
        raise SarcasmError(f"{path} has ids that the data lacks: {some(sorted(strange))}.")
    if repeated := [id for id, number in uses.items() if number > 1]:
        raise SarcasmError(f"{path} has ids more than once: {some(repeated)}.")
    return [set(map(str, fold)) for fold in folds]


class _Array(list[int]):
    """Stands in for NumPy's array and its dtype, so that opening the pickle runs none of what it names."""

    def __init__(self, *made_from: object) -> None:
        self.made_from = made_from

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if len(state) == 5:  # an array's
            *_, kind, _, data = state
            data, size = codecs.encode(data, "latin1") if isinstance(data, str) else data, int(kind.made_from[0][1:])
            self.extend(int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size))


class _Arrays(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if (module, name) == ("_codecs", "encode"):
            return lambda text, _: text
        if module.startswith("numpy") and name in ("_reconstruct", "ndarray", "dtype"):
            return _Array
        raise pickle.UnpicklingError(f"it names {module}.{name}")
