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
WRITERS = ["bart", "flan-t5", "smollm3"]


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


@pytest.mark.parametrize("backbone", WRITERS)
def test_ctranslate2_writes_what_the_model_learnt(writer, backbone):
    texts = [f"Al: {colour} train" for colour in helpers.MEANINGS]
    fast = ss.load(writer(backbone), engine="ctranslate2", decoding={"beams": 1})
    assert [each.explanation for each in fast.predict(texts)] == list(helpers.MEANINGS.values())
    fast.decoding = short = {"beams": 2, "max_tokens": 2}
    assert fast.predict(texts) == ss.load(writer(backbone), decoding=short).predict(texts)
    with pytest.raises(ss.SarcasmError, match="no consensus decoding"):
        fast.decoding = {"consensus": 3}
    assert ss.load(writer(backbone), engine="auto", decoding={"consensus": 3}).engine == "torch"


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
@pytest.mark.parametrize("backbone", WRITERS)
def test_beams_find_the_likeliest_text_where_greedy_search_misses_it(writer, backbone, engine):
    """Both beams follow texts that were learnt. A beam of noise could end twice first, which stops the search."""

    def written(beams):
        decoding = {"beams": beams, "length_penalty": 0.0}
        return ss.load(writer(backbone), engine=engine, decoding=decoding).explain("Al: blue train").explanation

    assert written(2) == helpers.LIKELIEST and written(1).startswith("Ravi is")


@pytest.mark.parametrize("backbone", ["bart", "flan-t5"])
def test_the_engine_s_sums_don_t_overflow_on_this_cpu(backbones, dialogues, backbone):
    """Without VNNI, 8-bit weights overflow where two large ones meet two large inputs. Here all weights are large."""
    torch.manual_seed(0)
    model = ss.MOSES(backbone=backbones[backbone], modalities=[])
    model.prepare(ss.DialogueDataModule(dialogues))
    for layer in model.eval().modules():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.data = layer.weight.std() * layer.weight.detach().sign()
    model.save("model")
    source, target = list(range(5, 25)), [*range(30, 50), 2]
    previous = torch.tensor([[model.network.prompt[0], *target[:-1]]])
    logits = model.text_network(torch.tensor([source]), decoder_input_ids=previous).logits[0].detach()
    wanted = logits.log_softmax(1)[range(len(target)), target]
    engine = ss.load("model", engine="ctranslate2").running.network.engine
    (found,) = engine.score_batch([list(map(str, source))], [list(map(str, target[:-1]))])
    assert (torch.tensor(found.log_probs) - wanted).norm() < 0.04 * (wanted - wanted.mean()).norm()


def test_a_starter_takes_the_engine_and_is_converted_once(cli, judge, monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    monkeypatch.setattr(starters, "FOLDER", shutil.copytree(judge / "model", Path("own/sarcasm-en")).parent)
    told = [cli("predict", "sarcasm-en", "--text", "red").err for _ in range(2)]
    assert ["Converting sarcasm-en for onnx" in each for each in told] == [True, False]
    assert [ss.load("sarcasm-en", precision=own).engine for own in (None, "32")] == ["onnx", "torch"]


@pytest.mark.parametrize("damage", ["a changed byte", "a cut", "a lost file"])
def test_a_damaged_conversion_is_made_again(cli, writer, monkeypatch, damage):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    command = ("predict", writer("bart"), "--text", "Al: red train", "--engine", "auto")
    before = cli(*command).out
    (weights,) = Path("cache/engines").glob("*/model.bin")
    content = bytearray(weights.read_bytes())
    content[len(content) // 2] ^= 1
    weights.write_bytes(content)
    if damage == "a cut":
        os.truncate(weights, 100)
    if damage == "a lost file":
        weights.unlink()
    again = cli(*command)
    assert "Converting" in again.err and again.out == before and "Converting" not in cli(*command).err


def test_other_users_can_read_a_conversion(writer, monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    run, umask = writer("bart"), os.umask(0o022)
    try:
        ss.load(run, engine="ctranslate2")
    finally:
        os.umask(umask)
    modes = {path.name: path.stat().st_mode & 0o777 for path in Path("cache/engines").glob("*/*")}
    assert "model.bin" in modes and set(modes.values()) == {0o644}


def test_an_engine_s_failure_isn_t_hidden_by_torch(writer, monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    monkeypatch.setattr("sarcasm_suite.engines.ctranslate2_files.write_bart", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ss.load(writer("bart"), engine="auto")


def test_reaching_for_the_module_moves_a_predictor_to_torch_for_good(judge):
    fast = ss.load(judge, engine="onnx")
    fast.save("saved")
    exact = chances(ss.load(judge).predict(TEXTS))
    assert fast.engine == "onnx" and fast.identity and chances(ss.load("saved").predict(TEXTS)) == exact
    module = fast.module
    assert (fast.engine, fast.identity) == ("torch", None) and chances(fast.predict(TEXTS)) == exact
    with torch.no_grad():
        module.network.output.weight.neg_()
    assert fast.module is module and chances(fast.predict(TEXTS))[0] < 0.5


def test_int8_means_the_engine_and_says_so_where_there_is_none(cli, judge, writer, trained):
    assert [ss.load(run, precision="int8").engine for run in (judge, writer("bart"))] == ["onnx", "ctranslate2"]
    ask = ("predict", trained("moses"), "--text", "hi", "--precision", "int8")
    assert "runs on torch in float32, not in int8: it fuses other signals" in cli(*ask).err
    assert "Only an engine predicts in int8" in cli(*ask, "--engine", "torch", status=2).err


def test_what_an_engine_cannot_run_is_told(cli, trained, judge, monkeypatch):
    ask = ("predict", trained("moses"), "--text", "hi", "--engine")
    assert "runs on torch: it fuses other signals" in cli(*ask, "auto").err
    assert "ctranslate2 can't run" in cli(*ask, "ctranslate2", status=2).err
    assert "whose engine is ctranslate2" in cli(*ask, "onnx", status=2).err
    assert "onnx" in cli(*ask, "onx", status=2).err
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ss.SarcasmError, match=r"pip install 'sarcasm-suite\[engines\]'"):
        ss.load(judge, engine="onnx")
    assert ss.load(judge, engine="auto").engine == "torch"


def test_with_an_engine_a_pickle_is_small_and_keeps_its_settings(judge):
    fast = ss.load(judge, engine="onnx", batch_size=3)
    again = pickle.loads(stored := pickle.dumps(fast))
    assert len(stored) < 2000 and (again.engine, again.batch_size) == ("onnx", 3)
    assert again.predict(TEXTS) == fast.predict(TEXTS)


def test_a_checkpoint_runs_on_the_engine(judge):
    exact, fast = (ss.load(judge / "last.ckpt", engine=name) for name in ("torch", "onnx"))
    assert chances(fast.predict(TEXTS)) == pytest.approx(chances(exact.predict(TEXTS)), abs=0.03)
