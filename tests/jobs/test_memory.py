"""What must wait while a long table is read waits on disk, and comes back as it was."""

import gc
from pathlib import Path

import pandas as pd
import pytest

from sarcasm_suite._utils import spilling
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.records.rows import Row

LAYOUTS = {
    "posts whose ids repeat": lambda n: {"id": f"r{n % 70}", "text": f"Lovely {n}", "context": "Rain"},
    "scattered dialogues": lambda n: {"dialogue_id": n % 7, "speaker": "AB"[n % 2], "text": f"Lovely {n}"},
    "one shuffled conversation": lambda n: {"speaker": f"u{n % 50}", "timestamp": n * 37 % 101, "text": f"Lovely {n}"},
}


def table(layout, rows):
    return pd.DataFrame(map(LAYOUTS[layout], range(rows)))


def read(given):
    return [
        (each, each.row.position, each.row.cells, each.row.turn) for each in records_from(given, Reader("dialogues"))
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_that_waited_on_disk_are_read_the_same(layout, monkeypatch):
    table(layout, 100).to_csv("in.csv", index=False)
    expected = read(Path("in.csv"))
    monkeypatch.setattr(spilling, "IN_MEMORY", 3)
    assert read(Path("in.csv")) == expected and len({record.id for record, *_ in expected}) == 100


def test_a_long_conversation_isn_t_held_in_memory(monkeypatch):
    def count_rows():
        gc.collect()
        return sum(type(each) is Row for each in gc.get_objects())

    monkeypatch.setattr(spilling, "IN_MEMORY", 10)
    table("one shuffled conversation", 300).to_csv("in.csv", index=False)
    before, stream = count_rows(), records_from(Path("in.csv"), Reader("dialogues"))
    assert next(stream).text == "Lovely 0" and count_rows() - before < 50


def test_a_frame_is_never_copied_and_any_cell_can_wait(monkeypatch):
    monkeypatch.setattr(spilling, "IN_MEMORY", 3)
    frame = table("scattered dialogues", 20).assign(callback=[None, lambda: None] * 10)
    rows = [record.row for record in records_from(frame, Reader("dialogues"))]
    assert [row.cells["callback"] for row in rows] == list(frame["callback"])
    assert all(row.table is rows[0].table for row in rows)
