"""Pretrained networks from the hub's cache: at their own commit, and with no request."""

import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import timm
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

import helpers
import sarcasm_suite as ss
from sarcasm_suite import starters
from sarcasm_suite._utils.hub import COMMITS, locate

OLD, NEW = "a" * 40, "b" * 40

# The hub's client reads its address when it is imported, so this runs in a process of its own.
USE_EACH_KIND = """
import sys
import sarcasm_suite as ss
from sarcasm_suite._utils.hub import timm_model
from sarcasm_suite.metrics import BERTScore

class Tiny(BERTScore):
    MODEL, LAYER = "me/roberta", 1

for options in ({"detector": "regions", "proposer": "me/detr", "ocr": False}, {"backbone": "me/dinov2"}):
    model = ss.MSTI("me/roberta", lora_rank=2, width=16, **options)
    model.prepare(ss.PostDataModule(sys.argv[1], features="features"))
    model.save("model", adapter=True)
    ss.load("model")
said = ss.Dialogue([("", "red")], explanation="red")
print(round(Tiny().statistics(said, said)[0]), float(timm_model("test_resnet", True).fc.bias[0]))
"""


@pytest.fixture
def cached(monkeypatch):
    """Put a folder in the hub's cache, as the newest commit of a repository's main branch."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").absolute()))

    def put(folder, name, commit):
        repository = Path("hub") / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text(commit)
        return shutil.copytree(folder, repository / "snapshots" / commit)

    return put


@pytest.fixture
def adapter(dialogues):
    def save(base):
        model = ss.AffectClassifier(base, lora_rank=2)
        model.prepare(ss.DialogueDataModule(dialogues))
        model.save("model", adapter=True)
        return json.loads(Path("model/model.json").read_text())

    return save


def change_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({name: weight + 1 for name, weight in weights.items()}, folder / "model.safetensors")


def test_an_adapter_keeps_to_its_commit_when_the_main_branch_moves(cached, adapter, backbones):
    cached(backbones["roberta"], "me/base", OLD)
    manifest, before = adapter("me/base"), ss.load("model").classify("A: red").scores
    assert manifest["spec"]["base"]["commit"] == OLD
    change_weights(cached(backbones["roberta"], "me/base", NEW))
    assert ss.load("model").classify("A: red").scores == before


@pytest.mark.parametrize("name", ["me/base", "FacebookAI/roberta-base"])
def test_an_adapter_without_a_commit_takes_the_pinned_one_or_else_the_main_branch(cached, adapter, backbones, name):
    cached(backbones["roberta"], name, COMMITS.get(name, OLD))
    manifest, before = adapter(name), ss.load("model").classify("A: red").scores
    del manifest["spec"]["base"]["commit"]
    Path("model/model.json").write_text(json.dumps(manifest))
    if name in COMMITS:
        change_weights(cached(backbones["roberta"], name, NEW))
    assert ss.load("model").classify("A: red").scores == before


def test_a_proposer_keeps_to_its_commit(cached, backbones, posts):
    cached(backbones["detr"], "me/detr", OLD)
    options = {"detector": "regions", "proposer": "me/detr", "ocr": False, "lora_rank": 2}
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | options)
    model.prepare(ss.PostDataModule(posts, features="features"))
    model.save("model", adapter=True)
    change_weights(cached(backbones["detr"], "me/detr", NEW))
    networks = (model.proposer.network, ss.load("model").module.proposer.network)
    assert next(networks[0].parameters()).equal(next(networks[1].parameters()))


def test_all_that_the_starters_download_is_pinned():
    for path in starters.FOLDER.glob("*/model.json"):
        manifest = json.loads(path.read_text(encoding="utf-8"))
        base = manifest["spec"]["base"]
        assert len(locate(base["name"], "weights", base.get("commit"))["revision"]) == 40
        if manifest["spec"].get("proposer"):
            assert len(locate(manifest["options"]["proposer"], "weights")["revision"]) == 40


def test_cached_networks_make_no_request(cached, backbones, posts):
    for name in ("roberta", "detr", "dinov2"):
        cached(backbones[name], f"me/{name}", OLD)
    resnet = timm.create_model("test_resnet")
    resnet.fc.bias.data.fill_(7)
    Path("resnet").mkdir()
    save_file(resnet.state_dict(), "resnet/model.safetensors")
    cached("resnet", resnet.pretrained_cfg["hf_hub_id"], OLD)
    requests = []
    with helpers.loopback(lambda path, _: (requests.append(path), (404, b"{}"))[1]) as address:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": address, "HF_HOME": "home", "HF_HUB_CACHE": constants.HF_HUB_CACHE}
        command = [sys.executable, "-c", USE_EACH_KIND, str(posts)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (requests, done.stdout) == ([], "1 7.0\n"), done.stderr


def test_transformers_report_on_a_base_s_unused_weights_isn_t_shown(adapter, backbones, caplog, monkeypatch):
    from transformers import AutoModel

    base = shutil.copytree(backbones["roberta"], Path("base"))
    weights = {name: weight.clone() for name, weight in load_file(base / "model.safetensors").items()}
    save_file(weights | {"lm_head.bias": weights["pooler.dense.bias"].clone()}, base / "model.safetensors")
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    caplog.set_level(logging.WARNING, "transformers")
    adapter(str(base))
    ss.load("model")
    assert "LOAD REPORT" not in caplog.text
    AutoModel.from_pretrained(base)
    assert "LOAD REPORT" in caplog.text
