"""MELD: turns of an English TV series, in seven emotions and three sentiments."""

from collections import defaultdict
from collections.abc import Iterator

from sarcasm_suite.datasets._base import CONTEXT_TURNS, DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, has_columns, rows, table

_SPLITS = {"train_sent_emo.csv": "train", "dev_sent_emo.csv": "val", "test_sent_emo.csv": "test"}
_HEADER = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode,StartTime,EndTime"
_COLUMNS = _HEADER.split(",")


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    def identify(item: Item) -> str:
        return f"{split}-{item.whole('Dialogue_ID')}-{item.whole('Utterance_ID')}"

    dialogues: dict[int, list[tuple[int, Entry]]] = defaultdict(list)
    for row in rows(table(file, _COLUMNS), identify, _turn):
        if row.fault:
            yield row
        else:
            dialogues[row.fields.pop("dialogue")].append((row.fields.pop("position"), row))
    for dialogue in dialogues.values():
        turns: list[Fields] = []
        for _, row in sorted(dialogue, key=lambda pair: pair[0]):
            turns = turns[-CONTEXT_TURNS:] + row.fields["turns"]
            yield Entry(row.where, row.fields | {"turns": turns})


def _turn(item: Item) -> Fields:
    return {
        "turns": [{"speaker": item.text("Speaker"), "text": item.text("Utterance")}],
        "labels.emotion": item.text("Emotion"),
        "labels.sentiment": item.text("Sentiment"),
        "group": f"S{item.whole('Season'):02}E{item.whole('Episode'):02}",
        "dialogue": item.whole("Dialogue_ID"),
        "position": item.whole("Utterance_ID"),
    }


DATA_SET = DataSet(
    url=github("declare-lab/MELD", "2d2011b409d3ca2d7e94460cd007d434b1d0a102", "data/MELD"),
    files={
        "train_sent_emo.csv": "d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db",
        "dev_sent_emo.csv": "2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c",
        "test_sent_emo.csv": "8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888",
    },
    credit="MELD (Poria et al., ACL 2019)",
    terms="GPL-3.0 licence",
    note="This is its text, without the clips.",
    layout=Layout("dialogues", _SPLITS, has_columns(_COLUMNS), _read),
)
