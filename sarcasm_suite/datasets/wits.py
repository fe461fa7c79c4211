"""WITS: Hinglish dialogues with explanations. ``data.readers.published`` reads its layout."""

from sarcasm_suite.datasets._base import DataSet, github

DATA_SET = DataSet(
    url=github("LCS2-IIITD/MAF", "59a464be5ccad351acce81aca63f5903ec349d8a", "Data/Text"),
    files={
        "train_data_final_plain.json": "fe5a31d65d2f21aa0874abb4688fa6eab0b8864537239ee3edb938682b5588ef",
        "val_data_final_plain.json": "0edbbc2f16afc285f31574ccfff714de96050df55ccf6a01eef1e3dad98d8f29",
        "test_data_final_plain.json": "817d1f44d471f8d6480b541f77d04d088e953d67578358b201ca509994a6235c",
    },
    credit="WITS (Kumar et al., ACL 2022)",
    terms="No licence stated",
    note="This is its text; github.com/LCS2-IIITD/MAF links to its audio and video features, which "
    "`sarcasm features --import` reads.",
)
