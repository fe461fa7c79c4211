"""A model that can't fit is refused before anything is downloaded."""

import json
import shutil
from pathlib import Path

import pytest

import sarcasm_suite as ss
from sarcasm_suite._utils import memory
from sarcasm_suite.engines import NotEnoughMemory, memory_needed
from sarcasm_suite.storage.sources import describe_model


@pytest.fixture
def control_groups(monkeypatch):
    """Make the files in which Linux tells a process its groups and their limits."""

    def make(own, limits):
        Path("own").write_text(own)
        for name, limit in limits.items():
            (path := Path("groups") / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{limit}\n")
        monkeypatch.setattr(memory, "_OWN_GROUPS", Path("own"))
        monkeypatch.setattr(memory, "_GROUPS", Path("groups"))

    return make


@pytest.mark.parametrize(
    ("own", "limits", "expected"),
    [
        ("0::/\n", {"memory.max": 500}, 500),
        ("0::/\n", {"memory.max": "max"}, None),
        ("0::/job/step\n", {"job/memory.max": 300, "job/step/memory.max": "max", "other/memory.max": 1}, 300),
        ("4:memory:/docker/abc\n1:cpu:/\n0::/\n", {"memory/memory.limit_in_bytes": 700}, 700),
    ],
)
def test_a_container_s_limit_is_found(control_groups, own, limits, expected):
    control_groups(own, limits)
    assert memory.container_memory() == expected


def test_a_16_bit_decoder_needs_less_than_its_download_on_the_engine_and_twice_that_on_torch(backbones, dialogues):
    model = ss.MOSES(backbone=backbones["smollm3"], modalities=[], lora_rank=2)
    model.prepare(ss.DialogueDataModule(dialogues))
    model.save("model", adapter=True)
    stored = describe_model("model")
    stored.spec["base"]["bytes"] = 6e9
    assert [memory_needed(stored, each) for each in ("ctranslate2", "torch")] == pytest.approx([4.8e9, 12e9], rel=1e-4)


def test_every_stored_form_needs_four_bytes_a_weight_on_torch(trained):
    weights = sum(each.numel() for each in ss.load(trained("sarcasm")).module.parameters())
    for form in ("model", "last.ckpt"):
        assert memory_needed(describe_model(trained("sarcasm") / form), "torch") == pytest.approx(4 * weights, rel=0.05)


def test_a_model_over_the_container_s_limit_is_refused_before_its_download(control_groups, caplog):
    control_groups("0::/\n", {"memory.max": 10**9})
    with pytest.raises(
        NotEnoughMemory, match=r"about 1.4 GB of memory on torch, and this container is limited to 1.0 GB"
    ):
        ss.load("sarcasm-en", engine="torch")
    assert "Downloading" not in caplog.text


def test_a_model_over_the_machine_s_memory_is_refused(control_groups):
    control_groups("0::/\n", {})
    manifest = Path(shutil.copytree(describe_model("sarcasm-en").path, "huge")) / "model.json"
    content = json.loads(manifest.read_text())
    content["spec"]["base"]["bytes"] = 10**15
    manifest.write_text(json.dumps(content))
    with pytest.raises(NotEnoughMemory, match="on onnx, and this machine has"):
        ss.load("huge", engine="onnx")
