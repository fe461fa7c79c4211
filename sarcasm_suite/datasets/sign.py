"""SIGN: sarcastic tweets, each on five rows with five sincere readings, in tables with no header."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import first_lines, headless_table

_SPLITS = {"train.csv": "train", "dev.csv": "val", "test.csv": "test"}


def _recognises(file: TextFile) -> bool:
    """These file names are common, so the file must open with one tweet on most of five rows of two cells."""
    lines = [line.split(",") for line in first_lines(file)]
    tweets = [cells[0].strip() for cells in lines if len(cells) == 2]
    return len(tweets) > 3 and len(tweets[0].split()) > 2 and tweets.count(tweets[0]) > 3


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    posts: dict[str, Entry] = {}
    for item in headless_table(file, ("tweet", "reading"), ","):
        if item.fault:
            yield Entry(item.where, {"id": f"row-{item.number}"}, item.fault)
            continue
        text = item.text("tweet")
        fields = {"id": f"{split}-{len(posts) + 1}", "text": text, "labels.sarcasm": 1, "readings": []}
        posts.setdefault(text, Entry(item.where, fields)).fields["readings"].append(item.text("reading"))
    yield from posts.values()


DATA_SET = DataSet(
    url=github("Lotemp/SarcasmSIGN", "4ad9948772c66c43cc877131f98cdfb6aa91fe61", "corpus"),
    files={
        "train.csv": "f1dfb3bcbb1c1855225a357399ab17b27a94e08ea954483d18590f913a898411",
        "dev.csv": "50823d990bac7a4222c470331cd43b46d46df5bd57d7ca493bab2fc9d0d78be3",
        "test.csv": "941a9416502be57117b68e89980243a6232e4afeaa87120532c1e97b015077c0",
    },
    credit="SIGN (Peled and Reichart, ACL 2017)",
    terms="The authors ask for citation",
    layout=Layout("posts", _SPLITS, _recognises, _read),
)
