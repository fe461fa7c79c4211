"""Everyday replies with each rater's label: the development splits of CSC and of MultiPICo's English part."""

from collections.abc import Iterator
from statistics import fmean

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, as_text, group_of, json_document, rows, unnamed_turns

_CSC, _MULTIPICO = "CSC_dev.json", "MP_dev.json"


def _recognises(file: TextFile) -> bool:
    head = file.head()
    return head.lstrip().startswith("{") and all(f'"{key}"' in head for key in ("annotation task", "annotations"))


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    source, convert = ("csc", _csc) if file.path.name == _CSC else ("multipico", _multipico)
    english = (item for item in json_document(file) if item.value.get("lang", "en") == "en")
    return rows(english, lambda item: f"{source}-{item.value['key']}", lambda item: convert(item) | {"source": source})


def _csc(item: Item) -> Fields:
    rating = _rating(item, "123456")
    return _dialogue(item, "context", "response", rating, 1 if rating >= 4 else 0 if rating <= 2.5 else None)


def _multipico(item: Item) -> Fields:
    rating = _rating(item, "01")
    return _dialogue(item, "post", "reply", rating, None if rating == 0.5 else int(rating > 0.5))


def _rating(item: Item, scale: str) -> float:
    given = item.value["annotations"]
    if not (isinstance(given, dict) and given and set(map(str, given.values())) <= set(scale)):
        raise ValueError(f"its annotations must give each rater a number from {scale[0]} to {scale[-1]}")
    return fmean(map(int, given.values()))


def _dialogue(item: Item, first: str, second: str, rating: float, label: int | None) -> Fields:
    if not isinstance(texts := item.value["text"], dict):
        raise ValueError(f"its text must hold a {first} and a {second}")
    context = as_text(texts[first], first)
    turns = unnamed_turns([context, texts[second]])
    return {"turns": turns, "labels.sarcasm": label, "group": group_of(context), "rating": rating}


DATA_SET = DataSet(
    url=github("Le-Wi-Di/le-wi-di.github.io", "45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0", "LeWiDi_3-2025"),
    files={
        _CSC: "e20b142573639c50640b2ab720d79d348005b174e36bc8332fbadbfd53160be5",
        _MULTIPICO: "284bd1d9119b46878b9eb18db369e90db53d1e9cf7ce0c519157bac53bd24e29",
    },
    folders={_CSC: "CSC", _MULTIPICO: "MP"},
    credit="CSC (Jang and Frassinelli, NAACL 2024) and MultiPICo (Casola et al., ACL 2024), labelled by crowd workers",
    terms="CSC: MIT licence. MultiPICo: none stated in this copy",
    layout=Layout("dialogues", {_CSC: None, _MULTIPICO: None}, _recognises, _read),
)
