"""CSV and TSV."""

import csv
import datetime
from pathlib import Path

from sarcasm_suite.io.formulas import inert
from sarcasm_suite.io.writers.sheets import Sheet, as_text


def write_delimited(sheet: Sheet, path: Path, separator: str) -> None:
    def cell(value: object) -> object:
        if isinstance(value, datetime.date | datetime.time):
            value = str(value)
        elif not isinstance(value, str | int | float | None):
            value = as_text(value)
        return inert(value, reversible=not sheet.is_results)

    # Excel needs the byte-order mark to read a CSV as UTF-8.
    with path.open("w", encoding="utf-8-sig" if separator == "," else "utf-8", newline="") as file:
        # All text is quoted, so that a spreadsheet that expects another separator can't start a cell within it.
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(cell, sheet.header))
        writer.writerows(map(cell, row) for row in sheet.rows(with_types=False))
