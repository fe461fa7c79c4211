"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.io.readers.items import Item, read_items
from sarcasm_suite.records import values


def read_parquet(source: Source) -> Iterator[Entry]:
    return read_items(source, lambda: _items(source), is_table=True)


def _items(source: Source) -> Iterator[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source.path) as file:
            rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Item(
                    f"{source.name}, row {number}", "", {k: v for k, v in values.as_json(row).items() if v is not None}
                )
    except (pa.ArrowException, OSError) as error:
        raise SarcasmError(f"{source.name} is cut off or isn't a Parquet file: {error}") from None
