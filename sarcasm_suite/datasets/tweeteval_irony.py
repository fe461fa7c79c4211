"""TweetEval's irony task: tweets and their labels, in parallel files."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import BINARY, Item, rows
from sarcasm_suite.errors import SarcasmError

_SPLITS = {f"{split}_text.txt": split for split in ("train", "val", "test")}


def _recognises(file: TextFile) -> bool:
    """TweetEval's other tasks have the same file names, and other classes."""
    mapping = file.beside("mapping.txt")
    return mapping is not None and mapping.head().split() == ["0", "non_irony", "1", "irony"]


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    beside = file.beside(f"{split}_labels.txt")
    if beside is None:
        raise SarcasmError(f"{file.name} needs {split}_labels.txt beside it. Fetch the set again.")
    texts, labels = _lines(file), _lines(beside)
    if len(texts) != len(labels):
        raise SarcasmError(
            f"{file.name} has {len(texts):,} lines and {beside.name} has {len(labels):,}, so the labels can't be "
            "matched to the tweets. Fetch both again."
        )
    items = (
        Item(f"{file.name} and {beside.path.name}, line {number}", number, {"text": text, "label": label})
        for number, (text, label) in enumerate(zip(texts, labels, strict=True), 1)
    )
    return rows(items, lambda item: f"{split}-{item.number}", _post)


def _lines(file: TextFile) -> list[str]:
    return "".join(file.lines()).rstrip().split("\n")


def _post(item: Item) -> Fields:
    return {"text": item.text("text"), "labels.sarcasm": item.label("label", BINARY)}


DATA_SET = DataSet(
    url=github("cardiffnlp/tweeteval", "4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66", "datasets/irony"),
    files={
        "mapping.txt": "70e09046e181179b9870a2f59a3263bbb28c787831779e4ce4a18373d054296b",
        "train_text.txt": "a888125a44f7dfaa25b026318748d0e62cc9a300d20f66eafd62011a19eaea23",
        "train_labels.txt": "fc69e6106c0f1f433a91536e08f83c71a391d7b219f7684d42f243a8089af77d",
        "val_text.txt": "8806cf3793e300a485cfae34892fc3a0a2f9a183deb06c750c6531515c83051e",
        "val_labels.txt": "ccf429f63b4e8d0e7f425ca09445f7c31f7cea8a1b7c283b015b117c4002fd07",
        "test_text.txt": "53103da934a7308eee82f05f2a9781a8ea3e88604fdc1e02d3101108505c64be",
        "test_labels.txt": "08e2095e1725e74907a380614c220204e356bb46e3e8c93deb74e83e5b15ab38",
    },
    credit="TweetEval's irony task (Van Hee et al., SemEval 2018)",
    terms="Non-commercial use only",
    layout=Layout("posts", _SPLITS, _recognises, _read),
)
