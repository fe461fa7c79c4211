import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import helpers
import sarcasm_suite as ss

COLOURS = ["blue", "green", "red"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet"])
def test_a_list_survives_every_format(name):
    labels = [{"emotion": own} for own in (["joy", "it's odd"], [], "fear", [1, 2])]
    ss.write([ss.Post("a", id=str(n), labels=own) for n, own in enumerate(labels)], name)
    assert [each.labels for each in ss.read(name)] == labels
    Path("pandas.csv").write_text("text,emotion\na,\"['Joy', 'fear']\"\n")
    assert ss.read("pandas.csv")[0].labels == {"emotion": ["joy", "fear"]}


def test_the_scores_are_scikit_learn_s():
    gold, ours = np.random.default_rng(0).random((2, 40, 3)) < [0.2, 0.5, 0.7]

    def posts(rows):
        return [
            ss.Post("", id=str(n), labels={"a": [*np.compress(row, COLOURS)], "b": int(row[0])})
            for n, row in enumerate(rows)
        ]

    scores = ss.score(posts(gold), posts(ours))
    for average in ("macro", "micro", "weighted"):
        assert scores[f"a_{average}_f1"] == pytest.approx(100 * metrics.f1_score(gold, ours, average=average))
    assert scores["a_accuracy"] == pytest.approx(100 * metrics.accuracy_score(gold, ours))
    assert scores["b_weighted_f1"] == pytest.approx(100 * metrics.f1_score(gold[:, 0], ours[:, 0], average="weighted"))


def test_a_classifier_learns_any_number_of_classes(cli, tiny):
    lists = [[name for bit, name in enumerate(COLOURS) if n >> bit & 1] for n in range(96)]
    rows = [{"text": f"so {' '.join(own)}", "labels": {"colour": own}} for own in lists]
    data = helpers.write_lines(
        Path("d.jsonl"), [row | {"split": helpers.split_of(n, 96)} for n, row in enumerate(rows)]
    )
    options = {"model__pretrained_lr": 5e-3, "model__lr": 1e-2, "trainer__max_epochs": 10, "model__task": "colour"}
    cli("fit", "affect", *tiny("affect", data__root=data, **options), "--out", "run")
    scores = json.loads(cli("test", "run", "--json", "--report", "r.html").out)
    assert scores["colour_accuracy"] == scores["baselines"]["tfidf"]["colour_accuracy"] == 100
    found = ss.load("run").predict(["so blue red", "so"])
    assert [each.labels["colour"] for each in found] == [["blue", "red"], []]
    assert found.to_dataframe()["colour_red_probability"].round().tolist() == [1, 0]
