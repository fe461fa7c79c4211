"""MORE+: MORE's posts, with the target of each in words."""

from collections.abc import Iterator

from sarcasm_suite.datasets import more
from sarcasm_suite.datasets._base import DataSet, Entry, Fields, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import Item, has_columns, rows, table

_COLUMNS = ("", "pid", "text", "explanation", "target_of_sarcasm")


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    return rows(table(file, _COLUMNS), more.identifier(), _post)


def _post(item: Item) -> Fields:
    return more.post(item) | {"target_of_sarcasm": item.text("target_of_sarcasm")}


DATA_SET = DataSet(
    url=github("flamenlp/TURBO", "fbc28689f7c18a35b163c35ea29e5bfe4123255c", "Dataset"),
    files={
        "train_df.tsv": "1fd1c560a227b499a5b323e9794a2077d4934ee5cbfecb24048ff517d2811d95",
        "val_df.tsv": "bf0edf8e14f09ff72dd635bdd6350daf0b8e8f23c91d7272259e61c60f6f306f",
        "test_df.tsv": "42d212391acac0dac9277f127e01220bc10a8a0135b8364aa7e4f302bdb3d729",
    },
    credit="MORE+ (Goel et al., 2025), on the posts of MORE (Desai et al., AAAI 2022)",
    terms="No licence stated",
    note="This is its text, without the pictures.",
    layout=Layout("posts", more.SPLITS, has_columns(_COLUMNS), _read),
)
