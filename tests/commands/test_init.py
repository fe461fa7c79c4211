"""Fine-tuning a run with ``--init``."""

import shutil

import pytest
import torch
import transformers

import sarcasm_suite as ss
from sarcasm_suite.storage.runs import Run

STILL = ["--model.lr", "1e-12", "--model.pretrained_lr", "1e-12", "--trainer.max_epochs", "1"]


def assert_pretrained(network, folder):
    source = transformers.AutoModel.from_pretrained(folder).state_dict()
    torch.testing.assert_close(dict(network.state_dict()), {name: source[name] for name in network.state_dict()})


def test_init_fine_tunes_and_replaces_only_what_no_longer_fits(cli, trained, dialogues):
    told = cli(
        "fit", "affect", "--init", trained("sarcasm"), "--data.root", dialogues, "--model.task", "humour", *STILL
    ).err
    old, new = (ss.load(run).module.network.state_dict() for run in (trained("sarcasm"), "runs/humour"))
    assert {name.split(".")[0] for name in old if not torch.allclose(old[name], new[name], atol=1e-7)} == {
        "class_bias",
        "output",
        "temperature",
    }
    assert "start as in a new model: class_bias, output" in told
    for kind in ("moses", "msti"):
        root = Run(trained(kind)).config()["data"]["root"]
        assert "These parts" not in cli("fit", kind, "--init", trained(kind), "--data.root", root, *STILL).err


def test_a_detector_that_gains_text_gets_a_pretrained_encoder(cli, tiny, backbones):
    cli("fit", "msti", *tiny("msti", model__use_text=False), "--out", "old")
    cli("fit", "msti", *tiny("msti", model__use_text=True), "--init", "old", *STILL, "--out", "new")
    assert_pretrained(ss.load("new").module.network.encoder, backbones["roberta"])


@pytest.mark.parametrize("before", ["none", "timm", "dinov2"])
def test_another_backbone_starts_from_its_pretrained_weights(cli, tiny, backbones, before):
    changes = {"none": {"model__use_image": False}, "timm": {}, "dinov2": {"model__backbone": backbones["dinov2"]}}
    cli("fit", "msti", *tiny("msti", **changes[before]), "--out", "old")
    other = shutil.copytree(backbones["dinov2"], "hub/other")
    flags = tiny(
        "msti", model__use_image=True, model__backbone=other, model__pretrained_backbone=True, model__backbone_lr=1e-12
    )
    cli("fit", "msti", *flags, "--init", "old", *STILL, "--out", "new")
    old, new = (ss.load(run).module.network for run in ("old", "new"))
    assert_pretrained(new.backbone.model, other)
    torch.testing.assert_close(new.encoder.state_dict(), old.encoder.state_dict())


@pytest.mark.parametrize(
    ("task", "option", "kept", "named"),
    [
        ("moses", "backbone", "bart", "mbart"),
        ("msti", "text_encoder", "roberta", "bert"),
        ("sarcasm", "text_encoder", "roberta", "bert"),
    ],
)
def test_the_text_network_is_kept_and_stored_under_its_own_name(
    cli, tiny, trained, backbones, task, option, kept, named
):
    kind = "affect" if task == "sarcasm" else task
    flags = [*tiny(kind, **{f"model__{option}": backbones[named]}), "--init", trained(task), "--out", "new"]
    assert f"--model.{option} stays {backbones[kept]}." in cli("fit", kind, *flags).err
    cli("fit", kind, *flags, "--trainer.max_epochs", "2", "--resume")
    for stored in ("new", "new/last.ckpt"):
        model = ss.load(stored).module
        assert (model.hparams[option], model.spec.text["config"]["model_type"]) == (backbones[kept], kept)
