"""FigLang 2020: replies on Reddit and Twitter, with their threads."""

from collections.abc import Iterator

from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, has_keys, json_lines, rows, unnamed_turns

_NAME = "sarcasm_detection_shared_task_{}_{}.jsonl"
_SOURCES = {_NAME.format(source, part): source for part in ("training", "testing") for source in ("reddit", "twitter")}
_CLASSES = {"NOT_SARCASM": 0, "SARCASM": 1}


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    source = _SOURCES[file.path.name]

    def dialogue(item: Item) -> Fields:
        if not isinstance(context := item.value["context"], list):
            raise ValueError("its context must be a list")
        turns = unnamed_turns([*context, item.text("response")])
        return {"turns": turns, "labels.sarcasm": item.label("label", _CLASSES), "source": source}

    return rows(json_lines(file), lambda item: f"{source}-{split}-{item.number}", dialogue)


DATA_SET = DataSet(
    url=github("EducationalTestingService/sarcasm", "a3cf26d81909cc4801b2fd77faf3287ec9e7372d"),
    files={
        _NAME.format("reddit", "training"): "aa69ff5a809e63b3336fa297dbfbd1d8f884c27dd68001b0633c128ad5f07059",
        _NAME.format("twitter", "training"): "c5180db39589d4ff93fa5c07fa44888dab6694cddd50b08c938c71445156cecf",
        _NAME.format("reddit", "testing"): "401a451af95f89c402c48a83c66034c2c8931aade35a73b2907d03f0efbffb95",
        _NAME.format("twitter", "testing"): "bed4954c4fc98810f6a1c22e5ac5a027c7d0df283d770d8113a64d5fe9fefae3",
    },
    folders=_SOURCES,
    credit="FigLang 2020 (Ghosh et al.), labelled by their authors' own /s or hashtag",
    terms="No licence stated",
    layout=Layout(
        "dialogues",
        {name: "train" if "training" in name else "test" for name in _SOURCES},
        has_keys("label", "context", "response"),
        _read,
    ),
)
