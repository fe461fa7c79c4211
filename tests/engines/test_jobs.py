"""Predictors in other libraries' processes, and doing no work twice."""

import os
import pickle
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.nn import pretrained


@pytest.mark.parametrize("task", ["moses", "msti", "emotion"])
def test_a_used_predictor_can_be_pickled(trained, dialogues, posts, task):
    predictor, records = ss.load(trained(task)), ss.read(posts if task == "msti" else dialogues)[:4]
    before = predictor.predict(records)
    assert pickle.loads(pickle.dumps(predictor)).predict(records) == before


def test_the_manual_s_example_maps_a_dataset(judge):
    Path("sarcasm-en").symlink_to(judge / "model")  # a path, so it runs on torch
    Path("reviews.csv").write_text("review\n" + "red train\ngreen\n" * 3)
    section = (helpers.ROOT / "docs/jobs.md").read_text().split("## In other libraries")[1]
    program = re.search(r"(?s)```python\n(.*?)```", section)[1] + "    print(list(scored['sarcasm']))"
    Path("example.py").write_text(program)
    environment = os.environ | {"HF_DATASETS_CACHE": "cache", "HF_DATASETS_OFFLINE": "1"}
    done = subprocess.run([helpers.COMMAND[0], "example.py"], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == str([1, 0] * 3), done.stderr


def test_equal_texts_are_predicted_once_and_keep_their_own_fields(judge):
    predictor, rows = ss.load(judge), []
    predictor.module.network.register_forward_hook(lambda _, __, logits: rows.append(len(logits)))
    first = ss.Dialogue([("Al", "red")], id="a", labels={"sarcasm": 0}, extra={"stars": 1})
    records = [first, replace(first, id="b", labels=None, extra={"shop": 2}), replace(first, turns=[("Bo", "red")])]
    together = predictor.predict(records)
    assert rows == [2] and together == [predictor.predict([each])[0] for each in records]
    assert together[0].labels is not together[1].labels


def test_models_with_one_tokenizer_encode_a_text_once(trained, judge):
    pipeline = ss.ExplainAndClassify(None, [ss.load(judge), ss.load(trained("emotion"))])
    pretrained._encode.cache_clear()
    pipeline(["red", "green"])
    assert pretrained._encode.cache_info().misses == 2
