"""What an xlsx sheet can't hold, found before any model runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.writers.sheets import as_text
from sarcasm_suite.records import Broken, Record, joining

MOST_CHARACTERS, MOST_ROWS = 32_767, 1_048_575  # Excel's limits

_REMEDY = "Write .csv, .parquet or .jsonl."


def fits_in_cell(text: str) -> bool:
    """Excel counts in UTF-16, in which an emoji is two characters."""
    return 2 * len(text) <= MOST_CHARACTERS or len(text.encode("utf-16-le", "surrogatepass")) <= 2 * MOST_CHARACTERS


def check_row(number: int, cells: Mapping[str, object]) -> None:
    """Refuse the record of this number, from 1, if a sheet has no room for it.

    Raises:
        SarcasmError: A cell is too long, or there are too many rows.
    """
    if number > MOST_ROWS:
        raise SarcasmError(f"An xlsx sheet holds only {MOST_ROWS:,} rows. {_REMEDY}")
    for name, cell in cells.items():
        if isinstance(cell, str | bytes | list | dict) and not fits_in_cell(as_text(cell)):
            raise SarcasmError(
                f"Record {number:,} has more text in {name!r} than an xlsx cell holds, which is "
                f"{MOST_CHARACTERS:,} characters. {_REMEDY}"
            )


def check_inputs(inputs: Iterable[Record | Broken]) -> None:
    """Refuse a model's inputs if a sheet couldn't hold the cells and words that their results repeat."""
    for number, item in enumerate(inputs, 1):
        record = item.as_result() if isinstance(item, Broken) else item
        row = joining.sheet_row(replace(record.unannotated(), error=record.error), None)
        check_row(number, row.theirs | {"analysed_turns": row.ours.get("analysed_turns")})
