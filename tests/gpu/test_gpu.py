"""Each kind of network trains on a GPU in each precision, and then answers there as it does on a CPU."""

import zlib

import numpy as np
import pytest
import torch

import sarcasm_suite as ss
from sarcasm_suite.features.pronunciation import Pronouncer
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.sound_networks import SoundEncoder
from sarcasm_suite.features.video import FrameEncoder
from sarcasm_suite.msti.proposals import Proposer, Written

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]

ALL = "[pronunciation, audio, video]"
ONE_STREAM = {"detector": "regions", "single_stream": True, "ocr": False, "width": "null", "mce_layers": 0}
NETWORKS = {
    "bart": ("moses", {"modalities": ALL}),
    "t5": ("moses", {"backbone": "flan-t5", "fusion": "maf", "lora_rank": 2}),
    "pgn": ("moses", {"generator": "pgn", "modalities": "[]", "rnn_width": 8}),
    "classifier": ("affect", {"modalities": ALL, "probe": 8, "class_weights": True, "fusion_layer": 0}),
    "yolo": ("msti", {}),
    "dinov2": ("msti", {"backbone": "dinov2", "freeze_backbone": True, "augment": False}),
    "regions": ("msti", {"detector": "regions", "lora_rank": 2}),
    "one-stream": ("msti", ONE_STREAM | {"tagger": "linear"}),
    "mask-rcnn": ("msti", {"detector": "mask-rcnn"}),
}


@pytest.fixture(autouse=True)
def cpu_work(monkeypatch):
    """Speech and OCR never use the GPU, so they are stood in for."""
    vector = lambda _, word: np.random.default_rng(zlib.crc32(word.encode())).random(6, np.float32)  # noqa: E731
    monkeypatch.setattr(Pronouncer, "_cached", vector)
    monkeypatch.setattr(Proposer, "read_words", lambda *_: [[Written("red", (0.1, 0.2, 0.6, 0.7), 1)]])
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def answer(record):
    if isinstance(record, ss.Post):
        boxes = [box.score for box in (record.boxes or [])[:1]]
        return [span.text for span in record.targets], boxes
    return record.explanation, list((record.scores or {}).get("sarcasm", {}).values())


@pytest.mark.parametrize("precision", ["32", "bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("network", NETWORKS)
def test_it_trains_and_answers_as_on_a_cpu(cli, tiny, backbones, dialogues, posts, network, precision, tmp_path):
    kind, options = NETWORKS[network]
    flags = {f"model__{name}": backbones[value] if name == "backbone" else value for name, value in options.items()}
    cli("fit", kind, "--config", "cpu", *tiny(kind, trainer__precision=precision, **flags), "--out", "run")
    assert torch.cuda.get_device_name() in (tmp_path / "run/run.json").read_text()
    records = ss.read(posts if kind == "msti" else dialogues, "val")
    predictors = [ss.load("run", device="cpu"), ss.load("run"), ss.load("run", precision="bf16")]
    assert [each.running.device.type for each in predictors] == ["cpu", "cuda", "cuda"]
    for each in predictors:
        each.details = kind == "msti"
        each.min_score = 0
    here, there, rounded = ([answer(record) for record in each.predict(records)] for each in predictors)
    for (words, scores), (same_words, same_scores) in zip(here, there, strict=True):
        assert words == same_words and scores == pytest.approx(same_scores, abs=2e-3)
    assert [len(scores) for _, scores in rounded] == [len(scores) for _, scores in here]


@pytest.mark.parametrize("backbone", ["bart", "t5"])
def test_consensus_repeats_itself(cli, tiny, backbones, dialogues, backbone):
    cli("fit", "moses", *tiny("moses", model__backbone=backbones[backbone], model__consensus=4), "--out", "run")
    explainer, records = ss.load("run"), ss.read(dialogues, "val")
    assert explainer.predict(records) == explainer.predict(records)


@pytest.mark.parametrize("name", ["whisper", "wav2vec2", "dinov2", "test_resnet", "r3d_18"])
def test_features_are_those_of_a_cpu(backbones, name):
    rng, source = np.random.default_rng(0), backbones.get(name, name)
    if name in ("whisper", "wav2vec2"):
        encoder, signal = SoundEncoder(FeatureSettings(audio_extractor=source)), rng.random(16_000, np.float32)
    else:
        encoder = FrameEncoder(FeatureSettings(video_encoder=source, video_pretrained=False))
        signal = rng.integers(0, 255, (16, 112, 112, 3), np.uint8)
    here = encoder(signal)
    encoder.device = torch.device("cuda")
    np.testing.assert_allclose(encoder(signal), here, atol=1e-3, rtol=1e-3)
    assert next(encoder.network.parameters()).is_cuda


def test_int8_is_refused_with_its_remedy(cli, tiny):
    flags = tiny("affect", trainer__precision="int8", model__lora_rank=2)
    assert "--trainer.accelerator cpu" in cli("fit", "affect", *flags, status=2).err
