"""Real pretrained weights and tokenizers."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import transformers

import helpers
import sarcasm_suite as ss
from sarcasm_suite.data import sample

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", [name for name, family in helpers.HUB_MODELS.items() if family != "mbart"])
def test_the_recipes_networks_are_on_the_hub(name):
    assert transformers.AutoConfig.from_pretrained(name).model_type == helpers.HUB_MODELS[name]


def test_fusion_leaves_pretrained_bart_s_encoding_nearly_as_it_was():
    model, data = ss.MOSES(), ss.DialogueDataModule()
    model.prepare(data)
    batch = model.eval().collator()([each for each in model.records(data, "train") if each.video][:4])
    with torch.no_grad():
        fused, plain = (model.network.encode(each) for each in (batch, batch._replace(clips={}, spoken=None)))
    assert 0.99 < torch.cosine_similarity(fused, plain, dim=-1)[batch.mask].mean() < 1


def test_flan_t5_trains_with_every_modality_loads_offline_and_uses_each(cli):
    short = ["--trainer.max_steps", "6", "--trainer.limit_val_batches", "1", "--model.beams", "1"]
    cli("fit", "moses", "--config", "sample", "--model.backbone", "google/flan-t5-small", *short, "--out", "run")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "no-such-cache"}
    assert json.loads(helpers.run_command("predict", "run", "--text", "Oh good.", env=offline).stdout)["explanation"]
    model = ss.load("run").module.eval()
    records = [each for each in model.records(ss.DialogueDataModule(), "train") if each.video][:2]
    batch = model.collator(training=True)(records)
    assert model.modalities == ["text", "pronunciation", "audio", "video"]
    lacking = [batch._replace(spoken=None), *(batch._replace(clips={n: batch.clips[n]}) for n in ("audio", "video"))]
    with torch.no_grad():
        assert not any(torch.allclose(model(batch), model(each), atol=1e-4, rtol=0) for each in lacking)


@pytest.mark.parametrize("encoder", ["google-bert/bert-base-uncased", "distilbert/distilroberta-base"])
def test_real_tokenizers_give_every_word_a_vector_and_keep_text_as_text(encoder):
    model = ss.MSTI(encoder, use_image=False)
    model.prepare(ss.PostDataModule(sample.folder("posts")))
    text = model.collator()([ss.Post("a [SEP] </s> \u2060 🙄 वाह")]).text
    assert (text.ids == model.tokenizer.suffix[0]).sum() == 1 and len(text.firsts.unique()) == 10
    assert model.tokenizer.suffix[0] not in model.tokenizer.pieces("[SEP] </s>").ids


def test_another_spelling_is_usually_among_a_word_s_nearest(real_data):
    script = [sys.executable, helpers.ROOT / "benchmarks/pronunciation.py", real_data("wits")]
    assert float(subprocess.run(script, capture_output=True, text=True, check=True).stdout.split()[0]) >= 85


def test_the_demo_s_outputs_are_sensible(cli):
    shown = cli("demo").out
    assert "made up" in shown and Path("runs/demo.html").is_file()
    assert "for always being late" in shown and "besure gaane" in shown
    assert re.search(r"on-time train +train +\[", shown) and re.search(r"#blessed +coffee +\[", shown)
    assert "Training" not in cli("demo").err and not list(Path("runs").rglob("*.ckpt"))
    typed = "Asha: I cooked tonight.\nRavi: Wonderful, I had missed the fire brigade.\n"
    runs = [word for task in ("sarcasm", "humour", "emotion") for word in ("--classifier", f"runs/demo-{task}")]
    command = ["explain-and-classify", "-", "--explainer", "runs/demo-moses", *runs]
    row = json.loads(helpers.run_command(*command, input=typed).stdout)
    assert (
        row["explanation"].startswith("Ravi mocks Asha") and row["labels"]["sarcasm"] == 1 and len(row["labels"]) == 3
    )
    scores = json.loads(cli("test", "runs/demo-msti", "--json").out)
    assert scores["f1"] > 60 and scores["ap50"] > 50


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_whisper_hears_speech_in_its_place_and_no_words_in_silence_noise_or_music():
    from sarcasm_suite.features.speech import Espeak
    from sarcasm_suite.pipeline.episodes import read_episode

    time, noise = np.arange(8000) / 16_000, np.random.default_rng(0).normal(0, 0.02, 32 * 16_000)
    notes = [220 * 2 ** (step / 12) for step in (0, 4, 7, 12, 9, 5, 7, 2)] * 8
    tune = [
        sum(np.sin(2 * np.pi * n * pitch * time) / n for n in (1, 1.5, 2, 3)) * np.exp(-4 * time) for pitch in notes
    ]
    speech = Espeak("en-us")("I am so happy that the train is late again today.")
    soundfile.write("a.wav", np.r_[np.zeros(31 * 16_000), noise, np.concatenate(tune) / 8, speech, noise], 16_000)
    (turn,) = read_episode(Path("a.wav")).turns
    assert "so happy" in turn.text and turn.start < 96 < turn.end < 102
