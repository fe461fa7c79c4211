"""Several sets at once, posts that carry explanations, and the baselines beside them."""

import json
from collections import Counter
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss


def labelled(name, yes, no):
    rows = [
        {"text": f"{[no, yes][n % 2]} thing {n}", "sarcasm": n % 2, "split": helpers.split_of(n, 28)} for n in range(28)
    ]
    return helpers.write_lines(Path(f"{name}.jsonl"), rows)


def test_a_weight_is_how_often_an_epoch_goes_through_a_set(backbones):
    seen = Counter()
    data = ss.DialogueDataModule({str(labelled("a", "red", "green")): 2, str(labelled("b", "high", "low")): 0.5})

    class Spy(ss.AffectClassifier):
        def training_step(self, batch, index):
            seen.update(self.records(data, "train")[each].id for each in batch.indices)
            return super().training_step(batch, index)

    helpers.trainer().fit(Spy(backbones["roberta"]), datamodule=data)
    assert Counter((name[0], times) for name, times in seen.items()) == {("a", 2): 20, ("b", 1): 10}


def test_each_set_is_scored_apart_beside_tfidf(cli, tiny):
    roots = f"[{labelled('a', 'red', 'green')}, {labelled('b', 'high', 'low')}]"
    cli("fit", "affect", *tiny("affect", data__root=roots))
    scores = json.loads(cli("test", "runs/sarcasm", "--json").out)
    assert [(name, own["count"]) for name, own in scores["sets"].items()] == [("a", 3), ("b", 3)]
    assert scores["sets"]["b"]["baselines"]["tfidf"]["sarcasm_auc"] == 100
    assert "baseline: tfidf" in cli("test", "runs/sarcasm").out


def test_auc_is_the_share_of_pairs_in_the_right_order():
    gold = [ss.Post("x", id=str(n), labels={"sarcasm": label}) for n, label in enumerate([0, 0, 1, 1])]
    guesses = [
        ss.Post("x", id=str(n), labels={"sarcasm": 0}, scores={"sarcasm": {"0": 1 - chance, "1": chance}})
        for n, chance in enumerate([0.1, 0.3, 0.3, 0.4])
    ]
    assert ss.score(gold, guesses)["sarcasm_auc"] == pytest.approx(100 * 3.5 / 4)


def test_posts_with_explanations_train_moses_beside_the_copy(cli, tiny):
    rows = [
        {"text": "so red", "targets": [], "explanation": "not red", "split": helpers.split_of(n, 12)} for n in range(12)
    ]
    cli("fit", "moses", *tiny("moses", data__root=helpers.write_lines(Path("p.jsonl"), rows), model__modalities="[]"))
    assert json.loads(cli("test", "runs/moses", "--json").out)["baselines"]["copy"]["rouge1"] == 50
    assert helpers.read_lines(cli("baseline", "copy", "p.jsonl").out)[0]["explanation"] == "so red"
