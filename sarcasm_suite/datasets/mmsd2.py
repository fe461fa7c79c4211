"""MMSD2.0: the text of tweets that had a picture."""

import re
from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import BINARY, Item, json_document, rows

_SPLITS = {"train.json": "train", "valid.json": "val", "test.json": "test"}
# These file names and keys are common, so the first record must also have a tweet's long id.
_OPENING = re.compile(r'\s*\[\s*\{\s*"image_id":\s*\d{17,},\s*"text":\s*"(?:[^"\\]|\\.)*",\s*"label":\s*[01]\s*\}')


def _recognises(file: TextFile) -> bool:
    return bool(_OPENING.match(file.head()))


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    return rows(json_document(file), lambda item: str(item.whole("image_id")), _post)


def _post(item: Item) -> Fields:
    return {"text": item.text("text"), "labels.sarcasm": item.label("label", BINARY)}


DATA_SET = DataSet(
    url=github("JoeYing1019/MMSD2.0", "1627811f7a1e0acedce5b9df8b58919d86dd638e", "data/text_json_final"),
    files={
        "train.json": "5e392d6e22c5cc62ac3c00dbab6d63825b676c0b5e5bf2980b3a2b80c365c3ba",
        "valid.json": "2029f3a9975959344f294292f2417a3b7e8d705eabd2e9f006f53ba343eb141a",
        "test.json": "4c0a16e064c7e3970e0620d8590c709c1fac11be17cfb7bf8a381bfcddda09ea",
    },
    credit="MMSD2.0 (Qin et al., ACL Findings 2023), on tweets collected by Cai et al. (ACL 2019)",
    terms="The authors ask for citation",
    note="This is its text, without the pictures.",
    layout=Layout("posts", _SPLITS, _recognises, _read),
)
