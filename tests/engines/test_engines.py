"""ONNX Runtime and CTranslate2 in the place of a model's text network."""

import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest
import torch

import helpers
import sarcasm_suite as ss
from sarcasm_suite import starters

TURNS = [[("", "red train 3")], [("Al", "green 40")], [("Al", "red"), ("Bo", "green train")], [("", "green " * 200)]]
TEXTS = list(map(ss.Dialogue, TURNS))


def chances(results):
    return [each.scores["sarcasm"]["1"] for each in results]


def test_onnx_answers_as_torch_whatever_the_batch(judge):
    exact, fast = ss.load(judge), ss.load(judge, engine="auto")
    assert (exact.engine, fast.engine) == ("torch", "onnx") and exact.identity != fast.identity
    together = chances(fast.predict(TEXTS))
    assert together[0] > 0.5 > together[1]
    assert together == pytest.approx(chances(exact.predict(TEXTS)), abs=0.03)
    assert together == pytest.approx([chances(fast.predict([text]))[0] for text in TEXTS], abs=2e-4)


def test_onnx_runs_the_text_side_of_msti(trained, posts):
    exact, fast = (ss.load(trained("msti"), engine=name) for name in ("torch", "onnx"))
    batch = exact.module.collator()(ss.read(posts)[:4])
    with torch.no_grad():
        wanted, found = (each.running.network(batch)[0][batch.text.word_mask] for each in (exact, fast))
    assert 0 < (wanted - found).norm() < 0.02 * wanted.norm()
    assert fast.identify("Lovely rain").targets is not None


@pytest.mark.parametrize("backbone", ["bart", "flan-t5", "smollm3"])
def test_ctranslate2_writes_what_the_model_learnt(writer, backbone):
    texts = [f"Al: {colour} train" for colour in helpers.MEANINGS]
    fast = ss.load(writer(backbone), engine="ctranslate2", decoding={"beams": 1})
    assert [each.explanation for each in fast.predict(texts)] == list(helpers.MEANINGS.values())
    for decoding in ({"beams": 2, "max_tokens": 2}, {"consensus": 3}):
        fast.decoding = decoding
        assert fast.predict(texts) == ss.load(writer(backbone), decoding=decoding).predict(texts)
    assert fast.engine == "torch"


def test_a_starter_takes_the_engine_and_is_converted_once(cli, judge, monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    monkeypatch.setattr(starters, "FOLDER", shutil.copytree(judge / "model", Path("own/sarcasm-en")).parent)
    told = [cli("predict", "sarcasm-en", "--text", "red").err for _ in range(2)]
    assert ["Converting sarcasm-en for onnx" in each for each in told] == [True, False]
    assert [ss.load("sarcasm-en", precision=own).engine for own in (None, "32")] == ["onnx", "torch"]
    (graph,) = Path("cache/engines").glob("*/encoder.onnx")
    os.truncate(graph, 100)
    assert "Converting" in cli("predict", "sarcasm-en", "--text", "red").err


def test_the_whole_module_is_there_and_takes_over_once_it_changes(judge):
    fast = ss.load(judge, engine="onnx")
    fast.save("saved")
    assert fast.engine == "onnx" and ss.load("saved").predict(TEXTS) == ss.load(judge).predict(TEXTS)
    with torch.no_grad():
        fast.module.network.output.weight.neg_()
    assert (fast.engine, fast.identity) == ("torch", None) and chances(fast.predict(TEXTS))[0] < 0.5


def test_what_an_engine_cannot_run_is_told(cli, trained, judge, monkeypatch):
    ask = ("predict", trained("moses"), "--text", "hi", "--engine")
    assert "runs on torch: it fuses other signals" in cli(*ask, "auto").err
    assert "ctranslate2 can't run" in cli(*ask, "ctranslate2", status=2).err
    assert "whose engine is ctranslate2" in cli(*ask, "onnx", status=2).err
    assert "onnx" in cli(*ask, "onx", status=2).err
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(ss.SarcasmError, match=r"pip install 'sarcasm-suite\[engines\]'"):
        ss.load(judge, engine="onnx")
    assert ss.load(judge, engine="auto").engine == "torch"


def test_with_an_engine_a_pickle_is_small_and_keeps_its_settings(judge):
    fast = ss.load(judge, engine="onnx", batch_size=3)
    again = pickle.loads(stored := pickle.dumps(fast))
    assert len(stored) < 2000 and (again.engine, again.batch_size) == ("onnx", 3)
    assert again.predict(TEXTS) == fast.predict(TEXTS)
