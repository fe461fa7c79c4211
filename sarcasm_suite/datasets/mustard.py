"""MUStARD: dialogues from English TV series. ``data.readers.paper_layouts`` reads its layout."""

from sarcasm_suite.datasets._base import DataSet, github

DATA_SET = DataSet(
    url=github("soujanyaporia/MUStARD", "b34b5134beeec42a36cdac79330637de9cc9894e", "data"),
    files={
        "sarcasm_data.json": "ec9533032c5f143f197cb5fa5d4b29ab9bf56a20b0dc05d5b31d052f5957d39c",
    },
    credit="MUStARD (Castro et al., ACL 2019)",
    terms="MIT licence, for the labels",
    note="Its clips are linked from github.com/soujanyaporia/MUStARD: put them in clips/<id>.mp4 in this folder. "
    "For the published folds, add that repository's data/split_indices.p.",
)
