"""Cells of Parquet files and Hugging Face data sets that stand for something else: numbered classes, and bytes."""

from collections.abc import Mapping, Sequence

from sarcasm_suite.records import Label, values
from sarcasm_suite.records.rows import Table

_FIELDS_OF_WORDS = ("text", "turns", "dialogue", "context", "speaker", "explanation", "english_explanation", "target")


def class_names(features: object) -> dict[str, list[Label]]:
    """Return the classes of each ClassLabel column, from a data set's features as Hugging Face stores them in JSON."""
    found = {}
    for column, feature in features.items() if isinstance(features, Mapping) else ():
        if isinstance(feature, list) and feature:
            feature = feature[0]
        if isinstance(feature, Mapping):
            feature = feature.get("feature", feature)
        if isinstance(feature, Mapping) and isinstance(names := feature.get("names"), list):
            found[column] = _classes(list(map(str, names)))
    return found


def _classes(names: Sequence[str]) -> list[Label]:
    """Whatever stands beside "sarcastic" as the only other class means no. LABEL_0 says no more than 0 does."""
    sides = [values.yes_or_no(name.lower()) for name in names]
    if len(names) == 2 and sides.count(1) == 1:
        return [int(side == 1) for side in sides]
    return [number if name.upper() == f"LABEL_{number}" else name for number, name in enumerate(names)]


def meant_value(table: Table, column: str, field: str | None, cell: object) -> object:
    """Return a cell as JSON values, with a class in place of its number, and text in place of its bytes.

    Raises:
        ValueError: The field needs text, and the bytes aren't UTF-8.
    """
    if isinstance(cell, bytes) and field in _FIELDS_OF_WORDS:
        try:
            return cell.decode()
        except UnicodeError:
            raise ValueError(f"its {column} is {len(cell)} bytes that aren't UTF-8 text") from None
    value = values.as_json(cell)
    if not (classes := table.class_names.get(column)):
        return value
    if isinstance(value, list):
        return [_class_of(number, classes) for number in value]
    return _class_of(value, classes)


def _class_of(number: object, classes: Sequence[Label]) -> object:
    """Hugging Face writes -1 for a row that has no label."""
    if number == -1:
        return None
    return classes[number] if isinstance(number, int) and 0 <= number < len(classes) else number
