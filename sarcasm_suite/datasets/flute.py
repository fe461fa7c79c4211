"""FLUTE's sarcasm part: a plain premise, and a hypothesis that is sarcastic where it contradicts it."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, group_of, has_keys, json_lines, rows

_SPLITS = {"sarcasm_train.jsonl": "train", "sarcasm_test.jsonl": "test"}
_CLASSES = {"Entailment": 0, "Contradiction": 1}


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    return rows(json_lines(file), lambda item: f"{split}-{item.number}", _post)


def _post(item: Item) -> Fields:
    return {
        "text": item.text("hypothesis"),
        "labels.sarcasm": item.label("label", _CLASSES),
        "group": group_of(item.text("premise")),
        "premise": item.text("premise"),
        "rationale": item.text("explanation"),  # it explains the entailment, not what the post means
    }


DATA_SET = DataSet(
    url=github("tuhinjubcse/model-in-the-loop-fig-lang", "43a0616f9a6d92575182db17325608339b9ead51"),
    files={
        "sarcasm_train.jsonl": "4caffce7756089a4a1ae88deddf65557941382bbf5a9f03b603b56c304d8b810",
        "sarcasm_test.jsonl": "ae7df570a3ed272a02dadb1a985a5376ed4dc3a1ffd49f937ffcaf9fd5e41441",
    },
    folders={"sarcasm_train.jsonl": "SarcasmNLI", "sarcasm_test.jsonl": "testgolddata"},
    credit="FLUTE (Chakrabarty et al., EMNLP 2022), written by GPT-3 and edited by people",
    terms="No licence stated",
    layout=Layout("posts", _SPLITS, has_keys("premise", "hypothesis", "label", "explanation"), _read),
)
