"""Converting a text network: each kind of architecture, and an adapter's base a weight at a time."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import sarcasm_suite as ss
from sarcasm_suite.engines import converting, rounding
from sarcasm_suite.engines.encoders import OnnxEncoder
from sarcasm_suite.nn.adapters import is_adapter_weight


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.setenv("SARCASM_CACHE", "cache")


@pytest.fixture
def adapted(dialogues):
    """Save a model with a random adapter on a base, as the folder ``adapter`` and merged as ``whole``."""

    def save(base, writes=False):
        torch.manual_seed(0)
        options = {"lora_rank": 2, "modalities": []}
        model = ss.MOSES(backbone=str(base), **options) if writes else ss.AffectClassifier(str(base), **options)
        model.prepare(ss.DialogueDataModule(dialogues))
        for name, weight in model.named_parameters():
            if is_adapter_weight(name):
                weight.data.normal_(std=0.1)
        model.save("adapter", adapter=True)
        model.save("whole")

    return save


def error_of_the_encoder(source):
    """Return how far the engine's vectors are from torch's, as a share of their size, in a padded batch."""
    exact, fast = (ss.load(source, engine=name).running for name in ("torch", "onnx"))
    texts = ["red", "A green train at the left, and a blue one too.", "high low " * 20]
    batch = exact.collator()([ss.Dialogue([("Al", text)]) for text in texts])
    with torch.no_grad():
        wanted, found = (
            each.text_network(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state[batch.mask]
            for each in (exact, fast)
        )
    return float((wanted - found).norm() / wanted.norm())


def lively(config, tokenizer_from):
    """Save an encoder in which every weight matters. A new one's biases are zero, and its layers do little."""
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(shutil.copytree(tokenizer_from, "base"))
    return "base"


@pytest.mark.parametrize(("family", "largest"), [("bert", 127), ("roberta", 127), ("roberta", 63)])
def test_a_graph_that_is_built_answers_as_torch(adapted, backbones, monkeypatch, family, largest):
    largest = min(largest, rounding.largest_weight())
    monkeypatch.setattr(rounding, "largest_weight", lambda: largest)
    monkeypatch.setattr(torch.onnx, "export", None)
    config = transformers.AutoConfig.from_pretrained(backbones[family], num_hidden_layers=2)
    adapted(lively(config, backbones[family]))
    assert 0 < error_of_the_encoder("adapter") < 0.03


def test_another_architecture_is_traced(adapted, backbones):
    config = transformers.DistilBertConfig(vocab_size=700, dim=32, hidden_dim=64, n_layers=1, n_heads=2)
    adapted(lively(config, backbones["bert"]))
    assert 0 < error_of_the_encoder("adapter") < 0.03


def test_a_base_that_isn_t_in_safetensors_is_converted_too(adapted, backbones):
    base = shutil.copytree(backbones["roberta"], Path("base"))
    torch.save(load_file(base / "model.safetensors"), base / "pytorch_model.bin")
    (base / "model.safetensors").unlink()
    adapted(base)
    assert 0 < error_of_the_encoder("adapter") < 0.03


@pytest.mark.parametrize("family", ["bart", "smollm3"])
def test_a_writer_s_base_is_never_loaded_whole_and_gives_the_merged_model(adapted, backbones, monkeypatch, family):
    adapted(backbones[family], writes=True)
    ss.load("whole", engine="ctranslate2")
    monkeypatch.setattr(converting, "open_module", None)
    ss.load("adapter", engine="ctranslate2")
    first, second = (
        torch.frombuffer(bytearray(path.read_bytes()), dtype=torch.uint8) for path in Path("cache").rglob("model.bin")
    )
    assert (first != second).float().mean() < 0.01  # the last bit of some scales


def test_a_changed_base_is_refused_and_leaves_no_conversion(adapted, backbones):
    base = shutil.copytree(backbones["roberta"], Path("base"))
    adapted(base)
    weights = {name: weight.clone() for name, weight in load_file(base / "model.safetensors").items()}
    weights["encoder.layer.0.output.dense.weight"][3, 5] += 1
    save_file(weights, base / "model.safetensors")
    with pytest.raises(ss.SarcasmError, match="differs in its weights"):
        ss.load("adapter", engine="onnx")
    assert not list(Path("cache").rglob("*.onnx*"))


def test_classifiers_with_the_same_text_network_share_its_conversion_and_its_pass(adapted, backbones, monkeypatch):
    adapted(backbones["roberta"])
    changes = {"humour": "output.weight", "emotion": "encoder.encoder.layer.0.output.dense.lora_B.default.weight"}
    for task, changed in changes.items():
        folder = shutil.copytree("adapter", Path(task))
        weights = load_file("adapter/model.safetensors")
        save_file(weights | {changed: -weights[changed]}, folder / "model.safetensors")
        manifest = json.loads((folder / "model.json").read_text())
        manifest["options"]["task"] = task
        (folder / "model.json").write_text(json.dumps(manifest))
    classifiers = [ss.load(name, engine="onnx") for name in ("adapter", *changes)]
    assert len(list(Path("cache").rglob("encoder.onnx"))) == 2

    texts, passes = ["red train", "Al: green\nBo: blue again"], []
    alone = [[result.scores for result in classifier.predict(texts)] for classifier in classifiers]
    forward = OnnxEncoder.forward
    monkeypatch.setattr(OnnxEncoder, "forward", lambda own, **inputs: passes.append(own) or forward(own, **inputs))
    together = ss.ExplainAndClassify(classifiers=classifiers)(texts)
    assert len(passes) == 2
    assert [result.scores for result in together] == [a | b | c for a, b, c in zip(*alone, strict=True)]
    assert len({str(scores[0].values()) for scores in alone}) == 3
