"""MORE: sarcastic posts with explanations, in tables with no header."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, first_lines, headless_table, rows

SPLITS = {"train_df.tsv": "train", "val_df.tsv": "val", "test_df.tsv": "test"}

_ID = re.compile(r"\d+(_\d+)?")


def identifier() -> Callable[[Item], str]:
    """Gives one file's items their published ids, with ``-2``, ``-3`` and so on after a repeat."""
    seen: Counter[str] = Counter()

    def identify(item: Item) -> str:
        if not _ID.fullmatch(name := item.text("pid")):
            raise ValueError(f"{name[:30]!r} is not a post's id")
        seen[name] += 1
        return name if seen[name] == 1 else f"{name}-{seen[name]}"

    return identify


def post(item: Item) -> Fields:
    text = item.text("text")
    if len(text) > 1 and text[0] == text[-1] == "'":
        text = text[1:-1].strip()
    return {"text": text, "explanation": item.text("explanation"), "labels.sarcasm": 1}


def _recognises(file: TextFile) -> bool:
    """No header, and most of the first lines are an id, a post and a sentence."""
    lines = [line.split("\t") for line in first_lines(file)]
    explained = sum(len(cells) == 3 and len(cells[2].split()) > 2 for cells in lines)
    return 2 * explained > len(lines) and bool(_ID.fullmatch(lines[0][0].strip(' "')))


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    return rows(headless_table(file, ("pid", "text", "explanation"), "\t"), identifier(), post)


DATA_SET = DataSet(
    url=github("LCS2-IIITD/Multimodal-Sarcasm-Explanation-MuSE", "2f0160c7b492e8bf141cb38fc355f4789d5285b7", "Dataset"),
    files={
        "train_df.tsv": "aa7760716d01e8a74af905fd9acd87c034b11dbffc110b16432f60dae0c1e990",
        "val_df.tsv": "36fef373bf95f9604b1bb2d624d4ad67a654305f47428f93a1b6c32037c7003b",
        "test_df.tsv": "c2babf77349dd0ba8e92150fc9f72a6e40756ac6a5d164d965a0b7bbee4b1e90",
    },
    credit="MORE (Desai et al., AAAI 2022)",
    terms="MIT licence",
    note="This is its text, without the pictures.",
    layout=Layout("posts", SPLITS, _recognises, _read),
)
