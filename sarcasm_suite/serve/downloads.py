"""A table with its decisions, or some of its rows, as a file to download."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias
from urllib.parse import quote

from fastapi import Response

from sarcasm_suite.io import write
from sarcasm_suite.report.pages import prediction_report
from sarcasm_suite.serve.tables import Changed, Table

Format: TypeAlias = Literal["csv", "xlsx", "parquet", "jsonl", "html"]


def download_of(table: Table, format: Format, chosen: Sequence[tuple[int, str]] | None = None) -> Response:
    """Return the file. ``chosen`` has the position and the id of each row that is wanted, if not all are.

    Raises:
        Changed: A chosen row is no longer where the caller saw it.
    """
    records = dict(enumerate(row.record for row in table.rows()))
    if any(position not in records or records[position].id != id for position, id in chosen or ()):
        raise Changed(f"{table.path.name} has changed since it was loaded. Load the table again.")
    wanted = records if chosen is None else {position: records[position] for position, _ in chosen}
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{table.path.stem}.{format}")
        if format == "html":
            with prediction_report(path, table.about()) as rows:
                for record in wanted.values():
                    rows.add(record)
                for position in records.keys() - wanted.keys():
                    rows.count(records[position])
        else:
            write(wanted.values(), path, relative_to=table.path.parent)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name)}"}
        return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)
