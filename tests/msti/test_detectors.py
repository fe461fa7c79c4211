"""The detectors beside YOLO: regions, which reads, and the two R-CNNs."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont
from torch.utils._python_dispatch import TorchDispatchMode

import helpers
import sarcasm_suite as ss
from sarcasm_suite import starters
from sarcasm_suite.metrics.boxes import match
from sarcasm_suite.msti import M2N
from sarcasm_suite.msti.blocks import _MaxPool
from sarcasm_suite.msti.proposals import Proposals, Proposer, Written
from sarcasm_suite.msti.regions import make_regions

SINGLE_STREAM = {"single_stream": True, "ocr": False, "width": None, "mce_layers": 0, "region_iou": 0.7}


def fitted(backbones, records, epochs, **options):
    torch.manual_seed(0)
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | {"lr": 5e-3, "pretrained_lr": 3e-3} | options)
    data = ss.PostDataModule.from_records(records, batch_size=6)
    helpers.trainer(max_epochs=epochs, check_val_every_n_epoch=epochs).fit(model, datamodule=data)
    identifier = model.predictor()
    identifier.min_score = 0
    return identifier


def found(identifier, posts):
    return np.mean([any(match(a.boxes[:1], b.boxes)) for a, b in zip(identifier.predict(posts), posts, strict=True)])


def split(n, total):
    return "train" if n < total - 26 else "val" if n < total - 20 else "test"


def test_runs_and_blocks_of_words_are_regions():
    def line(text, top):
        return [Written(word, (n / 10, top, (n + 1) / 10, top + 0.1), 1) for n, word in enumerate(text.split())]

    lines = [line("a b c d e f g", 0.0), line("Train late", 0.11), line("far", 0.8)]
    regions = make_regions(Proposals(np.array([[0, 0, 1, 1, 1, 7]], np.float32), lines, 1.0), "my train")
    assert regions.texts[0] is None and {"b c d e f", "a b c d e f g", "a b c d e f g Train late"} < set(regions.texts)
    assert not {"a b c d e f", "g Train", "Train late far"} & set(regions.texts)
    assert regions.corners[regions.texts.index("b c")].tolist() == pytest.approx([0.1, 0, 0.3, 0.1])
    shared = regions.facts[:, 18]
    assert [shared[regions.texts.index(text)] for text in ("Train", "Train late", "far")] == [1, 0.5, 0]


def test_it_learns_which_written_word_is_the_target(backbones, monkeypatch):
    """Only the words themselves tell: red and blue are targets, wherever they stand."""
    rng, records, written = random.Random(0), [], {}
    for n in range(122):
        words = [rng.choice(["red", "blue"]), *rng.sample(["green", "high", "low", "left"], 2)]
        rows = rng.sample(range(3), 3)
        written[n] = [[Written(w, (0.1, r / 3, 0.6, r / 3 + 0.1), 1)] for r, w in sorted(zip(rows, words, strict=True))]
        box = ss.Box((10, 30 * rows[0], 60, 30 * rows[0] + 9))
        picture = Image.new("RGB", (100, 90), (n, 0, 0))
        records.append(ss.Post("Lovely", picture=picture, split=split(n, 122), boxes=[box], extra={"word": words[0]}))
    monkeypatch.setattr(Proposer, "read_words", lambda _, picture: written[picture.getpixel((0, 0))[0]])
    identifier = fitted(backbones, records, 8, detector="regions")
    assert found(identifier, records[-20:]) >= 0.9
    first = identifier.identify(records[-1], attention=True)
    assert first.boxes[0].text == first.to_dict()["boxes"][0]["text"] == records[-1].extra["word"]
    assert np.ptp(first.extra["attention"]["text_to_image"]) > 0


@pytest.mark.parametrize("options", [{}, SINGLE_STREAM], ids=["mce", "single stream"])
def test_a_post_is_the_same_alone_and_among_others_and_every_weight_learns(backbones, posts, options, monkeypatch):
    lines = [[Written("red", (0.1, 0.2, 0.3, 0.7), 1), Written("'blue", (0.3, 0.2, 0.6, 0.7), 1)]]
    monkeypatch.setattr(Proposer, "read_words", lambda _, picture: lines * (picture.width % 3))
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | {"detector": "regions"} | options)
    model.prepare(data := ss.PostDataModule(posts, features="cache"))
    records = model.records(data, "train")[:5]
    model.loss(model.collator(training=True)(records)).backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
    together = model.eval().infer(model.collator()(records))
    for record, among in zip(records, together, strict=True):
        (alone,) = model.infer(model.collator()([record]))
        torch.testing.assert_close(alone[:2], among[:2], atol=1e-3, rtol=1e-4)
        assert (alone.boxes is None) == (record.image is None)


def test_real_ocr_is_cached_and_the_saved_model_needs_no_hub(cli, tiny, backbones, monkeypatch):
    proposer = shutil.copytree(backbones["detr"], Path("hub"))
    cli("fit", "msti", *tiny("msti", model__detector="regions", model__proposer=proposer), "--out", "run")
    shutil.rmtree("hub")
    picture = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(picture).text((40, 80), "TRAIN DELAYED", "black", ImageFont.load_default(40))
    picture.save("sign.png")
    identifier = ss.load("run")
    (line,) = identifier.module.proposer(ss.Post("", image="sign.png")).lines
    assert [word.text for word in line] == ["TRAIN", "DELAYED"] and 0.05 < line[0].corners[0] < 0.15
    before = identifier.identify("Lovely", "sign.png")
    for part in ("read_words", "find_objects"):
        monkeypatch.delattr(Proposer, part)
    assert ss.load("run").identify("Lovely", "sign.png") == before


def test_without_the_ocr_extra_its_command_is_named(backbones, posts, monkeypatch):
    monkeypatch.setattr("sarcasm_suite._utils.extras.find_spec", lambda _: None)
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | {"detector": "regions"})
    with pytest.raises(ss.SarcasmError, match=r"sarcasm-suite\[ocr\]"):
        model.prepare(ss.PostDataModule(posts, features="cache"))


def test_without_the_ocr_extra_the_starter_still_marks_words(backbones, posts, monkeypatch, caplog):
    monkeypatch.setattr(Proposer, "read_words", lambda *_: [])
    monkeypatch.setattr(starters, "FOLDER", Path("starters").absolute())
    model = ss.MSTI(**helpers.tiny_options("msti", backbones) | {"detector": "regions"})
    model.prepare(ss.PostDataModule(posts, features="cache"))
    model.save("starters/targets-en")
    starter, rows = ss.load("targets-en", engine="torch"), []
    starter.running.network.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].posts))
    records = [ss.Post("red"), ss.Post("red"), ss.Post("red", picture=Image.new("RGB", (64, 64)))]
    plain, _, seen = starter.predict(records)
    assert rows == [2] and seen.boxes is not None  # equal texts are predicted once, unless there is a picture
    identity = starter.identity
    monkeypatch.setattr("sarcasm_suite.msti.predictor.find_spec", lambda _: None)
    unseen = starter.identify(records[2])
    assert (unseen.targets, unseen.boxes) == (plain.targets, None) and starter.identity != identity
    assert "sarcasm-suite[ocr]" in caplog.text


@pytest.mark.parametrize("detector", ["faster-rcnn", "mask-rcnn"])
def test_an_rcnn_learns_to_find_the_red_shape(backbones, detector):
    rng, records = random.Random(0), []
    for n in range(86):
        picture, boxes = Image.new("RGB", (224, 224), "white"), []
        for colour, corner in zip(("red", "blue"), rng.sample(range(4), 2), strict=True):
            left, top = 112 * (corner % 2) + rng.randint(0, 40), 112 * (corner // 2) + rng.randint(0, 40)
            boxes.append((left, top, left + 70, top + 70))
            picture.paste(colour, boxes[-1])
        records.append(ss.Post("", picture=picture, split=split(n, 86), boxes=[ss.Box(boxes[0])]))
    options = {"use_text": False, "augment": False, "freeze_backbone": True, "neck_width": 8, "lr": 1e-2}
    assert found(fitted(backbones, records, 10, detector=detector, **options), records[-20:]) >= 0.85


@pytest.mark.parametrize("side", [4, 5, 7, 10, 13])
def test_pooling_gives_torch_s_adaptive_values(side):
    maps = torch.randn(2, 3, side, side)
    assert torch.equal(_MaxPool()(maps), torch.nn.AdaptiveMaxPool2d(5)(maps))


@pytest.mark.parametrize("size", [224, 256, 320])
def test_m2n_uses_all_its_tokens(size):
    torch.manual_seed(0)
    tokens = torch.randn(2, 75, 6, requires_grad=True)
    sum(
        each.square().sum() for each in M2N([4, 4, 4], 6).eval()(tokens, [size // 8, size // 16, size // 32])
    ).backward()
    assert tokens.grad.abs().sum((0, 2)).min() > 0


def test_attention_maps_of_a_long_post_hold_no_table_of_word_pairs(trained):
    identifier, words, sizes = ss.load(trained("msti")), 1500, []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            sizes.append(getattr(result := func(*args, **kwargs or {}), "numel", int)())
            return result

    with Watch():
        post = identifier.identify("train " * words, Image.new("RGB", (40, 40)), attention=True)
    assert len(post.extra["attention"]["image_to_text"]) == words and max(sizes) < words**2 / 2
