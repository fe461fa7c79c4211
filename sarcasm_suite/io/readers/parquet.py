"""Parquet files, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.io.readers.stored_values import class_names
from sarcasm_suite.records import names
from sarcasm_suite.records.rows import Table


def read_parquet(source: Source) -> Iterator[Entry]:
    import pyarrow.parquet as pq

    def items() -> Iterator[Item]:
        with _damage_named(source), pq.ParquetFile(source.path) as file:
            rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
            yield from (Item(f"{source.name}, row {number}", "", row) for number, row in enumerate(rows, 1))

    with _damage_named(source):
        schema = pq.read_schema(source.path)
        about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = next(iter(names.nested(about, "info.features")), None)
    return read_items(source, items, Table(arrow_schema=schema, class_names=class_names(features)))


@contextmanager
def _damage_named(source: Source) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
        raise SarcasmError(f"{source.name} is cut off or isn't a Parquet file: {error}") from None
