"""Where a library would do something else than we need."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import tokenizers
import torch
from safetensors.torch import load_file, save_file

import helpers
import sarcasm_suite as ss


@pytest.fixture
def encoder(backbones):
    return shutil.copytree(backbones["bert"], Path("encoder"))


@pytest.fixture
def built(dialogues):
    def build(folder, **options):
        model = ss.AffectClassifier(folder, **options)
        model.prepare(ss.DialogueDataModule(dialogues))
        return model

    return build


def test_a_tokenizer_s_stored_padding_is_ignored(built, encoder, backbones):
    stored = tokenizers.Tokenizer.from_file(str(encoder / "tokenizer.json"))
    stored.enable_padding(length=128)
    stored.save(str(encoder / "tokenizer.json"))
    padded, plain = (built(each).collator()([ss.Dialogue([("A", "red")])]).ids for each in (encoder, backbones["bert"]))
    assert padded.tolist() == plain.tolist()


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        ("no tokenizer", {}, "has no tokenizer files"),
        ("blank tokenizer", {}, "Can't load"),
        ("other names", {}, "has no weights for embeddings"),
        ("", {"architecture": {"intermediate_size": 48}}, "other shapes than its architecture"),
        ("", {"architecture": {"num_hidden_layers": 2}, "lora_rank": 2}, "has no weights for encoder.layer.1"),
    ],
)
def test_a_backbone_that_can_t_work_is_refused(built, encoder, damage, options, message):
    for path in encoder.glob("tokenizer*") if damage == "no tokenizer" else ():
        path.unlink()
    if damage == "blank tokenizer":
        (encoder / "tokenizer.json").write_text("")
    if damage == "other names":
        weights = {f"their.{name}": each.clone() for name, each in load_file(encoder / "model.safetensors").items()}
        save_file(weights, encoder / "model.safetensors")
    with pytest.raises(ss.SarcasmError, match=message):
        built(encoder, **options)


def test_layers_that_start_at_random_are_named(built, encoder, caplog):
    built(encoder)
    assert "at random" not in caplog.text
    built(encoder, architecture={"num_hidden_layers": 2})
    assert "no weights for encoder.layer.1" in caplog.text


def test_a_stored_tokenizer_of_blanks_is_named(cli, trained):
    path = shutil.copytree(trained("sarcasm"), Path("run")) / "model/tokenizer.json"
    path.write_bytes(b" " * path.stat().st_size)
    assert "tokenizer.json is blank" in cli("predict", "run", "--text", "A: b", status=2).err


def test_under_slurm_a_stray_checkpoint_isn_t_resumed(cli, tiny, monkeypatch):
    Path("hpc_ckpt_1.ckpt").write_text("another job's")
    for name, value in {"NTASKS": 1, "JOB_NAME": "job", "JOB_ID": 7, "PROCID": 0, "LOCALID": 0, "NODEID": 0}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert helpers.run_command("fit", "affect", *tiny("affect")).returncode == 0


@pytest.mark.parametrize(("steps", "epoch"), [(2, 1), (4, 1), (6, 2)])
def test_a_run_that_stops_between_validations_names_its_last_epoch(cli, tiny, steps, epoch):
    flags = tiny("affect", trainer__max_epochs=9, trainer__max_steps=steps, trainer__check_val_every_n_epoch=9)
    for more in (flags, ["--resume"]):
        cli("fit", "affect", *more, "--out", "run")
        assert json.loads(Path("run/run.json").read_text())["best_epoch"] == epoch


def test_a_model_loaded_in_inference_mode_predicts_and_trains(trained, dialogues):
    with torch.inference_mode():
        classifier = ss.load(trained("sarcasm"))
        before = classifier.classify("A: b").scores
    helpers.trainer().fit(classifier.module, datamodule=ss.DialogueDataModule(dialogues))
    assert classifier.classify("A: b").scores != before


def test_true_half_precision_is_refused_with_its_cause(cli, tiny):
    assert "Use bf16-mixed" in cli("fit", "msti", *tiny("msti", trainer__precision="bf16-true"), status=2).err


def test_a_backbone_of_fixed_size_is_built_for_the_image_size(backbones, posts):
    options = {"backbone": "swin_tiny_patch4_window7_224", "image_size": 320, "use_text": False}
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | options)
    model.prepare(data := ss.PostDataModule(posts))
    model.save("model")
    assert ss.load("model").identify(data.splits["train"][0]).boxes is not None


def test_a_cut_wordnet_is_named_and_scoring_goes_on(dialogues):
    Path("nltk/corpora").mkdir(parents=True)
    with zipfile.ZipFile(path := Path("nltk/corpora/wordnet.zip"), "w") as archive:
        archive.writestr("wordnet/lexnames", "x" * 999)
    path.write_bytes(path.read_bytes()[:500])
    script = "import nltk; nltk.data.path[:] = ['nltk']; from sarcasm_suite.metrics import ExplanationScores as E; E()"
    assert (
        "WordNet's files are cut" in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.decode()
    )
