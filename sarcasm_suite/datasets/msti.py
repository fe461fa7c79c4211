"""MSTI: tweets with targets and boxes. ``data.readers.msti`` reads its layout."""

from sarcasm_suite.datasets._base import DataSet, github

DATA_SET = DataSet(
    url=github("wjq-learning/MSTI", "c0e322478f9a65450e974cb327e621bfff2dd386", "datasets"),
    files={
        "Textual target labels/train": "b9c10090c14ea2d5368141a186ece0f297c6ef300c0532203174c25ab60452b3",
        "Textual target labels/val": "157093d25632d4901751c3dd59524d7fd378a759739001183bd0b36861cc1983",
        "Textual target labels/test": "edf2ec2613fa157dfed20664132ff98f74a4eba1583a457b567dbc96e09a361b",
        "Visual target labels.zip": "577768394a215761569614f9604e8b99c03f6ee8035248921d589db18ff5e20e",
    },
    credit="MSTI (Wang et al., ACL 2022), on tweets collected by Cai et al. (ACL 2019)",
    terms="No licence stated",
    note="These are its labels. The pictures are on Baidu Netdisk, linked from github.com/wjq-learning/MSTI: "
    "put them in images/<id>.jpg in this folder.",
)
