"""Prediction leaves nothing on the model."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.pipeline import with_hints


@pytest.fixture
def eager_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@pytest.mark.parametrize(("task", "training"), [("moses", False), ("msti", False), ("emotion", False), ("msti", True)])
def test_threads_can_share_a_predictor(trained, dialogues, posts, eager_threads, task, training):
    predictor, records = ss.load(trained(task)), ss.read(posts if task == "msti" else dialogues)[:8]
    predictor.module.train(training)
    predictor.details = task == "moses"

    def answer(number):
        if task == "msti":
            return predictor.identify(records[number], attention=number % 2)
        return predictor.predict([records[number]])

    alone = list(map(answer, range(8)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, [*range(8)] * 2)) == alone * 2
    assert {part.training for part in predictor.module.network.modules()} == {training}


@pytest.mark.parametrize("task", ["moses", "msti", "emotion"])
def test_a_predictor_that_was_used_follows_later_training(trained, dialogues, posts, task):
    predictor = ss.load(trained(task))
    model, data = predictor.module, ss.PostDataModule(posts, 4) if task == "msti" else ss.DialogueDataModule(dialogues)
    predictor.details, records = True, data.splits["train"]
    before = predictor.predict(records)
    model.hparams.update(lr=0.02, pretrained_lr=0.02)
    helpers.trainer().fit(model, datamodule=data)
    fresh = model.eval().predictor()
    fresh.details = True
    assert before != predictor.predict(records) == fresh.predict(records)


@pytest.mark.parametrize("change", ["fine-tune", "options", "replace"])
def test_a_changed_explainer_leaves_the_stored_one_s_cache_alone(trained, dialogues, monkeypatch, change):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    explainer, records = ss.load(shutil.copytree(trained("moses"), "run")), ss.read(dialogues)
    with_hints(explainer, records[:2])
    cached = set(Path("cache").glob("explanations*/*/*/*"))
    assert len(cached) == 2
    if change == "fine-tune":
        explainer.module.hparams.pretrained_lr = 0.02
        helpers.trainer().fit(explainer.module, datamodule=ss.DialogueDataModule(dialogues))
    elif change == "options":
        explainer.module.hparams.max_target_tokens = 2
    else:
        other = ss.load("run").module
        other.network.bart.final_logits_bias[0, 9] = 9
        other.save("run/model")
    hints = [each.hint for each in with_hints(explainer, records[:4])]
    assert hints == [each.explanation for each in explainer.predict(records[:4])]
    assert set(Path("cache").glob("explanations*/*/*/*")) == cached


class Echo:
    kind, identity = "dialogues", "echo-1"

    def predict_window(self, window, skip_invalid, remarks):
        return [replace(each.unannotated(), explanation=f"not {each.turns[-1].text}") for each in window]


def test_any_explainer_can_feed_the_pipeline_and_the_cache(trained, monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    (result,) = ss.ExplainAndClassify(Echo(), [ss.load(trained("humour"))])("A: lovely")
    assert result.explanation == "not lovely" and set(result.labels) == {"humour"}
    assert with_hints(Echo(), [result])[0].hint == "not lovely" and Path("cache/explanations-v1/echo-1").is_dir()


def test_a_model_without_weights_says_so():
    for use in (ss.MOSES().predictor, lambda: ss.MSTI().save("model")):
        with pytest.raises(ss.SarcasmError, match="no weights yet"):
            use()
