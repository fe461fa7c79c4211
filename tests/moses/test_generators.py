"""Other backbones than BART, the recurrent baselines, and decoding at prediction time."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

import helpers
import sarcasm_suite as ss
from sarcasm_suite.pipeline import with_hints


def prepared(backbones, data, **options):
    torch.manual_seed(0)
    model = ss.MOSES(**helpers.tiny_options("moses", backbones) | options)
    model.prepare(data)
    return model


@pytest.mark.parametrize("name", ["t5", "flan-t5", "pegasus"])
def test_any_encoder_decoder_trains_loads_offline_and_uses_each_modality(backbones, dialogues, name):
    data = ss.DialogueDataModule(dialogues, 4)
    options = {"modalities": ["audio", "video"], "freeze_text": 0.5, "lora_rank": 2 * (name == "t5")}
    model = prepared(backbones, data, backbone=str(shutil.copytree(backbones[name], Path("hub"))), **options)
    helpers.trainer().fit(model, datamodule=data)
    model.save("saved")
    shutil.rmtree("hub")
    loaded, records = ss.load("saved"), data.splits["train"][1:3]
    assert loaded.predict(records) == model.predictor().predict(records) == [*map(loaded.explain, records)]

    def logits(**absent):
        return loaded.module(loaded.module.collator(training=True)([replace(each, **absent) for each in records]))

    torch.testing.assert_close(logits(), model.eval()(model.collator(training=True)(records)), atol=1e-4, rtol=0)
    assert not any(torch.allclose(logits(), logits(**{each: None}), atol=1e-6) for each in ("audio", "video"))
    sampling = ss.load("saved", decoding={"consensus": 3})
    assert sampling.predict(records)[1] == sampling.explain(records[1])


@pytest.mark.parametrize("rank", [0, 2])
def test_flan_t5_keeps_its_own_output_layer_and_its_scale(backbones, dialogues, rank):
    options = {"backbone": backbones["flan-t5"], "modalities": [], "lora_rank": rank}
    prepared(backbones, ss.DialogueDataModule(dialogues), **options).save("saved", adapter=True)
    stock, ids = AutoModelForSeq2SeqLM.from_pretrained(backbones["flan-t5"]), torch.tensor([[5, 6, 2]])
    wanted, found = (each(ids, labels=ids).logits for each in (stock, ss.load("saved").module.text_network))
    torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize(("name", "reason"), [("roberta", "no encoder-decoder"), ("whisper", "text from text")])
def test_a_backbone_that_can_t_work_is_refused_before_any_feature_is_made(backbones, dialogues, name, reason):
    with pytest.raises(ss.SarcasmError, match=reason):
        prepared(backbones, ss.DialogueDataModule(dialogues, features="cache"), backbone=backbones[name])
    assert not Path("cache").exists()


@pytest.mark.parametrize("generator", ["backbone", "rnn", "pgn"])
def test_each_learns_to_repeat_a_word_and_only_the_pointer_a_new_one(backbones, generator):
    rng, known = random.Random(0), ["red", "green", "blue", "high", "low"]
    words = [*(rng.choice(known) for _ in range(120)), *known, "left", "right"]
    records = [
        ss.Dialogue([("", f"Lovely {word}")], explanation=word, split="train" if n < 120 else "val")
        for n, word in enumerate(words)
    ]
    data = ss.DialogueDataModule.from_records(records, batch_size=10)
    options = {"backbone": backbones["t5"], "modalities": [], "lr": 1e-2, "pretrained_lr": 1e-2, "rnn_width": 32}
    model = prepared(backbones, data, generator=generator, **options)
    helpers.trainer(max_epochs=10, check_val_every_n_epoch=10).fit(model, datamodule=data)
    model.save("saved")
    written = [each.explanation for each in ss.load("saved").predict(records[120:])]
    assert written[:5] == known and (written[5:] == ["left", "right"]) == (generator == "pgn")
    if generator == "pgn":
        chances = model(model.collator(training=True)(records[:3])).exp().sum(1).detach()
        assert np.allclose(chances, 1, atol=1e-4)


@pytest.mark.parametrize("name", ["bart", "t5"])
def test_decoding_bounds_the_length(backbones, dialogues, name):
    model = prepared(
        backbones, data := ss.DialogueDataModule(dialogues), backbone=backbones[name], modalities=[]
    ).eval()
    end, batch = model.collator().end_token, model.collator()(data.splits["train"][:2])
    model.network.bart.lm_head.weight.data[end] *= 50
    for changes in ({"beams": 1}, {"beams": 3}, {"consensus": 2}):
        search = model.search.changed(changes | {"min_tokens": 4, "max_tokens": 6})
        with torch.no_grad():
            written = model.network.write(batch, search)
        rows = [[*ids[len(model.network.prompt) :], end] for own in written for ids in own]
        assert all(4 <= ids.index(end) <= 6 for ids in rows)


def test_decoding_reaches_the_commands_and_the_cache(cli, trained, dialogues):
    run, records = trained("moses"), ss.read(dialogues, "test")
    usual, short = ss.load(run), ss.load(run, decoding={"max_tokens": 2})
    assert ss.load(run, decoding={"beams": 2}).identity == usual.identity != short.identity
    hints = [[each.hint for each in with_hints(explainer, records)] for explainer in (usual, short)]
    assert hints[0] != hints[1]
    for command in (["predict", run], ["explain-and-classify", "--explainer", run]):
        out = cli(*command, dialogues, "--split", "test", "--decoding.max_tokens", "2").out
        assert [json.loads(line)["explanation"] for line in out.splitlines()] == hints[1]
    for model, flag, value, message in (
        (run, "beams", "0", "at least 1"),
        (run, "beam", "1", "Did you mean '--decoding.beams'"),
        (run, "max_tokens", "999", "128 at most"),
        (trained("sarcasm"), "beams", "1", "writes none"),
    ):
        assert message in cli("predict", model, "--text", "hi", f"--decoding.{flag}", value, status=2).err
