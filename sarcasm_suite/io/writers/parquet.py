"""Parquet."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sarcasm_suite.io.writers.sheets import Sheet, as_text

_ROWS_A_GROUP = 10_000


def write_parquet(sheet: Sheet, path: Path) -> None:
    """Write each column in the type that it came in or, if no one type holds all its values, as text."""
    schema = _schema(sheet)
    with pq.ParquetWriter(path, schema) as file:
        for columns in _groups(sheet):
            arrays = [_array(cells, field.type) for cells, field in zip(columns, schema, strict=True)]
            file.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _groups(sheet: Sheet) -> Iterator[list[list[object]]]:
    rows = sheet.rows()
    while group := list(islice(rows, _ROWS_A_GROUP)):
        yield [list(cells) for cells in zip(*group, strict=True)]


def _schema(sheet: Sheet) -> pa.Schema:
    given = sheet.table.arrow_schema or pa.schema([])
    known = {name: given.field(old).type for name, old in sheet.given_names.items() if old in given.names}
    found = dict.fromkeys(sheet.header, pa.null())
    for columns in _groups(sheet):
        for name, cells in zip(sheet.header, columns, strict=True):
            found[name] = known[name] if name in known else _widened(found[name], cells)
    keeps_names = all(name == old for name, old in sheet.given_names.items())
    return pa.schema(found.items(), given.metadata if keeps_names else None)  # which tells pandas the index


def _widened(so_far: pa.DataType, cells: list[object]) -> pa.DataType:
    """Return a type that holds these cells as they are, and the earlier ones."""
    kinds = {type(cell) for cell in cells if cell is not None}
    if len(kinds) > 1 and kinds != {int, float}:
        return pa.string()
    try:
        array = pa.array(cells)
        if pa.types.is_nested(array.type) and ("struct<>" in str(array.type) or array.to_pylist() != cells):
            return pa.string()
        schemas = [pa.schema({"column": each}) for each in (so_far, array.type)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowException, OverflowError):
        return pa.string()


def _array(cells: list[object], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        cells = [None if cell is None else as_text(cell) for cell in cells]
    return pa.array(cells, kind)
