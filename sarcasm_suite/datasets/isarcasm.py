"""iSarcasmEval: tweets labelled by their own authors, who also rephrased the sarcastic ones sincerely."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import BINARY, Item, has_columns, rows, table
from sarcasm_suite.errors import SarcasmError

_TRAIN, _TEST, _PAIRS = "train.En.csv", "task_A_En_test.csv", "task_C_En_test.csv"
_TYPES = ("sarcasm", "irony", "satire", "understatement", "overstatement", "rhetorical_question")
_COLUMNS = {
    _TRAIN: ("", "tweet", "sarcastic", "rephrase", *_TYPES),
    _TEST: ("text", "sarcastic"),
    _PAIRS: ("text_0", "text_1", "sarcastic_id"),
}


def _recognises(file: TextFile) -> bool:
    return has_columns(_COLUMNS[file.path.name])(file)


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    items = table(file, _COLUMNS[file.path.name])
    if split == "train":
        return rows(items, lambda item: f"train-{item.whole('')}", _training_post)
    rephrasings = _rephrasings(file.beside(_PAIRS))

    def post(item: Item) -> Fields:
        return _post(item, "text", rephrasings.get(item.text("text"), ""))

    return rows(items, lambda item: f"test-{item.number}", post)


def _training_post(item: Item) -> Fields:
    return _post(item, "tweet", item.text("rephrase"))


def _post(item: Item, column: str, rephrase: str) -> Fields:
    fields = {"text": item.text(column), "labels.sarcasm": item.label("sarcastic", BINARY)}
    return fields | {"rephrase": rephrase} if rephrase and fields["labels.sarcasm"] else fields


def _rephrasings(file: TextFile | None) -> dict[str, str]:
    """Task C sets each sarcastic tweet beside its rephrasing, in either order."""
    if file is None:
        return {}
    found = {}
    for pair in rows(table(file, _COLUMNS[_PAIRS]), lambda item: "", _pair):
        if pair.fault:
            raise SarcasmError(f"{pair.where}: {pair.fault}. Fetch the file again.")
        found[pair.fields["text"]] = pair.fields["rephrase"]
    return found


def _pair(item: Item) -> Fields:
    sarcastic = item.label("sarcastic_id", BINARY)
    return {"text": item.text(f"text_{sarcastic}"), "rephrase": item.text(f"text_{1 - sarcastic}")}


DATA_SET = DataSet(
    url=github("iabufarha/iSarcasmEval", "dfc708b53bde1bb571abfb5692f63231c2232195"),
    files={
        _TRAIN: "fde737b69caffbcf81ebe79858ad16ac21881573c308343cd5219c4f7a800ae7",
        _TEST: "0ea25619ca3358ecc8440daac1b9bba4d18455bf5b76d874d8dd6a959e72fc49",
        "task_B_En_test.csv": "632b580b267c99073c0ae4b2845aeac00e1ca5c09ebfbb0d52a55ec804c32177",
        _PAIRS: "1f934af81da0e42ce2e7fbde3ccb348a655bd2b8f16301d16d735cf366f94319",
    },
    folders={_TRAIN: "train", _TEST: "test", "task_B_En_test.csv": "test", _PAIRS: "test"},
    credit="iSarcasmEval (Abu Farha et al., SemEval 2022), labelled by the tweets' own authors",
    terms="MIT licence",
    layout=Layout("posts", {_TRAIN: "train", _TEST: "test"}, _recognises, _read),
)
