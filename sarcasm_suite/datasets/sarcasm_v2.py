"""Sarcasm Corpus V2: forum posts of three kinds (general, hyperbole and rhetorical questions)."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, has_columns, rows, table

_FILES = {
    "GEN-sarc-notsarc.csv": "2240c3c4ef43b413f096efd54d6faddf55c816f32a0bf8da7101d1ccd06a99ad",
    "HYP-sarc-notsarc.csv": "d487a413d33a549e08eae6a242a9b8fe273be616fc12348d25d2af4e9be1e892",
    "RQ-sarc-notsarc.csv": "73aaa1d8a55a86fb832cc888afce1c2658997d4d03d712dd87418165bb3a83ae",
}
_COLUMNS = ("class", "id", "text")
_CLASSES = {"notsarc": 0, "sarc": 1}


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    part = file.path.name.partition("-")[0].lower()
    return rows(table(file, _COLUMNS), lambda item: f"{part}-{item.whole('id')}", _post)


def _post(item: Item) -> Fields:
    return {"text": item.text("text"), "labels.sarcasm": item.label("class", _CLASSES)}


DATA_SET = DataSet(
    url=github("soraby/sarcasm2", "d14f736803d0720ca7f2df84b9f71b45d5b45777", "sarcasm_v2"),
    files=_FILES,
    credit="Sarcasm Corpus V2 (Oraby et al., SIGDIAL 2016), labelled by crowd workers",
    terms="The authors ask for citation",
    layout=Layout("posts", dict.fromkeys(_FILES), has_columns(_COLUMNS), _read),
)
