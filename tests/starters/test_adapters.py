"""LoRA, and the model folder that holds only an adapter."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import helpers
import sarcasm_suite as ss

MODELS = {"moses": ss.MOSES, "msti": ss.MSTI, "affect": ss.AffectClassifier}
STILL = ["--model.lr", "1e-12", "--model.lora_lr", "1e-12", "--model.pretrained_lr", "1e-12"]


def text_weights(model):
    network = model.network.bart if isinstance(model, ss.MOSES) else model.network.encoder
    return {name: weight.clone() for name, weight in network.state_dict().items()}


@pytest.fixture
def base(backbones):
    """Copies of the tiny networks, which a test may change."""
    return {name: str(shutil.copytree(backbones[name], Path("hub") / name)) for name in ("bart", "roberta")}


@pytest.fixture
def fit(cli, tiny, base):
    def run(kind, out, *flags, **changes):
        name = {"model__backbone": base["bart"]} if kind == "moses" else {"model__text_encoder": base["roberta"]}
        options = name | {"model__lora_rank": 2, "model__lora_lr": 0.02} | changes
        return cli("fit", kind, *tiny(kind, **options), *flags, "--out", out)

    return run


@pytest.mark.parametrize("kind", MODELS)
def test_only_adapters_learn_and_every_stored_form_predicts_the_same(kind, base, backbones, dialogues, posts):
    options = helpers.tiny_options(kind, backbones | base) | ({"modalities": ["audio"]} if kind == "moses" else {})
    model = MODELS[kind](lora_rank=2, lora_lr=0.05, **options)
    data = ss.PostDataModule(posts, 4) if kind == "msti" else ss.DialogueDataModule(dialogues, 4)
    model.prepare(data)
    before, trainer = text_weights(model), helpers.trainer()
    trainer.fit(model, datamodule=data)
    changed = {name for name, weight in text_weights(model).items() if not weight.equal(before[name])}
    assert changed == {name for name in before if "lora_" in name} != set()

    def predicted(predictor):
        return [
            (each.explanation, each.labels, [span.text for span in each.targets or ()])
            for each in predictor.predict(data.splits["train"])
        ]

    model.save("adapter", adapter=True)
    model.save("whole")
    trainer.save_checkpoint("last.ckpt")
    expected, merged = predicted(model.predictor()), text_weights(ss.load("adapter").module)
    assert predicted(ss.load("adapter")) == expected and not any("lora" in name for name in merged)
    stored = load_file("adapter/model.safetensors")
    assert {name.split(".", 1)[1] for name in stored if name.startswith(("bart.", "encoder."))} == changed
    ss.load("adapter").save("exported")
    shutil.rmtree("hub")
    for whole in ("whole", "exported", "last.ckpt"):
        torch.testing.assert_close(text_weights(ss.load(whole).module), merged)
        assert predicted(ss.load(whole)) == expected
    with pytest.raises(ss.SarcasmError, match=r"an adapter for the network in .*hub.*, which is gone"):
        ss.load("adapter")


def test_a_run_holds_the_adapter_and_export_makes_it_whole(cli, fit, dialogues):
    fit("affect", "run")
    assert {path.name for path in Path("run/model").iterdir()} == {"model.json", "model.safetensors"}
    expected = cli("predict", "run", dialogues).out
    cli("export", "run", "--format", "folder", "--out", "whole")
    assert "exists" in cli("export", "run", "--format", "folder", "--out", "whole", status=2).err
    shutil.rmtree("hub")
    assert cli("predict", "whole", dialogues).out == expected.replace('"run"', '"whole"')  # the name in `models`


def test_a_base_that_has_changed_is_refused(fit, base):
    fit("affect", "run")
    path = Path(base["roberta"]) / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(path).items()}
    weights["encoder.layer.0.output.dense.weight"][3, 5] += 1e-3
    save_file(weights, path)
    with pytest.raises(ss.SarcasmError, match="roberta differs in its weights from the one that this model was"):
        ss.load("run")


def test_a_base_with_another_vocabulary_is_refused(fit, base, backbones):
    fit("affect", "run")
    transformers.AutoTokenizer.from_pretrained(backbones["bert"]).save_pretrained(base["roberta"])
    with pytest.raises(ss.SarcasmError, match="differs in its vocabulary"):
        ss.load("run")


@pytest.mark.parametrize(
    ("before", "after", "freeze", "small"),
    [(2, 2, 0, True), (2, 4, 0, False), (2, 0, 0, False), (0, 2, 0, False), (2, 2, 0.5, False)],
)
def test_fine_tuning_starts_from_what_was_learnt_whatever_the_rank(fit, before, after, freeze, small):
    fit("moses", "old", model__lora_rank=before)
    told = fit("moses", "new", "--init", "old", *STILL, model__lora_rank=after, model__freeze_text=freeze).err
    torch.testing.assert_close(*(text_weights(ss.load(run).module) for run in ("old", "new")))
    assert ("base" in json.loads(Path("new/model/model.json").read_text())["spec"]) == small
    assert "These parts" not in told


def test_a_resumed_adapter_reaches_the_weights_of_an_unbroken_run(fit):
    constant = ["--model.schedule", "constant", "--model.warmup", "0"]
    fit("affect", "whole", *constant, trainer__max_epochs=2)
    fit("affect", "broken", *constant)
    fit("affect", "broken", *constant, "--resume", trainer__max_epochs=2)
    torch.testing.assert_close(*(text_weights(ss.load(f"{run}/last.ckpt").module) for run in ("whole", "broken")))
    assert not Path("broken/model/tokenizer.json").exists()


def test_a_random_network_is_stored_whole(fit):
    fit("affect", "run", model__pretrained=False)
    shutil.rmtree("hub")
    assert ss.load("run").classify("A: hello").labels


@pytest.mark.parametrize("options", [{"lora_rank": -1}, {"lora_rank": 2, "freeze_text": 1.0}])
def test_impossible_ranks_are_refused(options):
    with pytest.raises(ss.SarcasmError, match="lora_rank"):
        ss.AffectClassifier(**options)
