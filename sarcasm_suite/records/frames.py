"""Records as a pandas DataFrame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sarcasm_suite.records import columns, joining
from sarcasm_suite.records.flat_columns import with_flat_columns
from sarcasm_suite.records.result import Result

if TYPE_CHECKING:
    import pandas as pd


def to_dataframe(records: Sequence[Result]) -> pd.DataFrame:
    import pandas as pd

    if not records:
        return pd.DataFrame(columns=["id", *columns.SARCASM_COLUMNS])
    if not any(map(joining.is_result, records)):
        return pd.json_normalize([with_flat_columns(each, joining.json_object(each, None)) for each in records])
    rows = [joining.sheet_row(record, None) for record in records]
    ours = pd.DataFrame([row.ours for row in rows])
    ours = ours[joining.in_sheet_order(ours.columns)]
    theirs = _users_frame(records, rows)
    return pd.concat([theirs, ours.set_axis(theirs.index)], axis=1)


def _users_frame(records: Sequence[Result], rows: Sequence[joining.Joined]) -> pd.DataFrame:
    """Return the user's columns. If they came from one DataFrame, they are taken from it, with its index and dtypes."""
    import pandas as pd

    frame, names = rows[0].table.frame, rows[0].names
    if frame is None or any(row.table.frame is not frame for row in rows):
        as_given = pd.DataFrame([row.theirs for row in rows], dtype=object)
        return as_given.infer_objects()  # which, unlike the constructor, never rounds long ids to floats
    positions = [record.row.position for record in records if record.row]
    kept = [place for place, name in enumerate(frame.columns) if str(name) in names]
    moved = {name: new_name for name, new_name in names.items() if new_name != name}
    theirs = frame.iloc[positions, kept].rename(columns=moved)
    given = {names[str(frame.columns[place])] for place in kept}
    added = dict.fromkeys(name for row in rows for name in row.theirs if name not in given)
    return theirs.assign(**{name: [row.theirs.get(name) for row in rows] for name in added})
