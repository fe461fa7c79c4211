"""MaSaC: Hinglish turns in eight emotions. ``data.readers.published`` reads its layout."""

from sarcasm_suite.datasets._base import DataSet, github

DATA_SET = DataSet(
    url=github("LCS2-IIITD/EDiReF-SemEval2024", "b28a3673b2561ffc7d5b11149266bf8b63cba5ab", "Data/Task A"),
    files={
        "MaSaC_train_erc.json": "706389108fb623d38be766ffa8f2bec9717c4c0e2e7d25424a2a7b1b43ff830d",
        "MaSaC_val_erc.json": "0a72eb6f85ca8444d59ceb6f9c4bcde7e9048a75baeda43ae10c37d8d84d8d3a",
        "MaSaC_test_erc.json": "d175388bf47088afb6f7625e57b35cc9dabe12219b5ec14a525f220895cbab41",
    },
    credit="MaSaC emotions (the organisers of SemEval-2024 task 10)",
    terms="No licence stated",
)
