import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import helpers
import sarcasm_suite as ss
from sarcasm_suite.metrics.boxes import match
from sarcasm_suite.training.config import Request, resolve


@pytest.fixture
def built(backbones, posts):
    def build(records=None, **options):
        torch.manual_seed(0)
        model = ss.MSTI(**helpers.tiny_options("msti", backbones) | options)
        data = ss.PostDataModule.from_records(records or ss.read(posts))
        model.prepare(data)
        return model, model.records(data, "train")

    return build


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ({}, "encoder backbone project mce tagger b2m m2n film word_norm visual_norm detector"),
        (
            {"skip_connections": False, "width": None, "film": False},
            "encoder backbone mce tagger b2m m2n word_norm visual_norm detector",
        ),
        ({"use_image": False}, "encoder project mce tagger"),
        ({"use_image": False, "width": None, "mce_layers": 0, "lstm_layers": 0}, "encoder tagger"),
        ({"use_text": False}, "backbone detector"),
        ({"use_text": False, "detector": "faster-rcnn"}, "backbone detector"),
        ({"use_text": False, "detector": "mask-rcnn"}, "backbone detector"),
        ({"text_loss_weight": 0}, "encoder backbone project mce b2m m2n film word_norm visual_norm detector"),
        ({"box_loss_weight": 0}, "encoder backbone project mce tagger b2m word_norm visual_norm"),
        ({"use_image": False, "tagger": "linear", "mce_layers": 0, "width": None}, "encoder tagger"),
    ],
    ids=str,
)
def test_each_ablation_has_just_its_parts_and_trains_them_all(built, options, parts):
    model, records = built(**options)
    assert {name.split(".")[0] for name, _ in model.network.named_parameters()} == set(parts.split())
    model.loss(model.collator(training=True)(records[:4])).backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize(
    ("backbone", "channels"),
    [("cspdarknet53", [256, 512, 1024]), ("resnet152", [512, 1024, 2048]), ("vgg19", [512, 512, 512])],
)
def test_the_paper_recipe_takes_a_step_at_608_px(backbones, posts, backbone, channels):
    flags = {"model.backbone": backbone, "model.pretrained": False, "model.text_encoder": backbones["bert"]}
    flags |= {"model.neck_width": 8, "model.lstm_hidden": 16}  # which change no shape below, and save gigabytes
    model = ss.MSTI(**resolve(Request("msti", ["paper"], flags))[0]["model"])
    data = ss.PostDataModule.from_records([each for each in ss.read(posts) if each.boxes], batch_size=1)
    model.prepare(data)
    first = next(model.network.backbone.parameters())
    before, shapes = first.detach().clone(), []
    model.network.m2n.register_forward_hook(lambda _m, _i, maps: shapes.extend(each.shape[1:] for each in maps))
    helpers.trainer(max_steps=1, limit_val_batches=0).fit(model, datamodule=data)
    assert shapes == [(own, side, side) for own, side in zip(channels, (76, 38, 19), strict=True)]
    assert first.isfinite().all() and not torch.equal(first, before)


@pytest.mark.parametrize("seed", range(3))
def test_only_the_text_can_say_which_shape_is_the_target(backbones, seed):
    rng, records = random.Random(0), []
    for n in range(162):
        picture, boxes = Image.new("RGB", (224, 224), "white"), {}
        for colour, corner in zip(("red", "green", "blue"), rng.sample(range(4), 3), strict=True):
            left, top, side = 112 * (corner % 2) + rng.randint(0, 20), 112 * (corner // 2) + rng.randint(0, 20), 88
            boxes[colour] = (left, top, left + side, top + side)
            picture.paste(colour, boxes[colour])
        colour, split = rng.choice(list(boxes)), "train" if n < 96 else "val" if n < 126 else "test"
        targets = [ss.Span(7, 7 + len(colour), colour)]
        records.append(
            ss.Post(f"Lovely {colour}", picture=picture, split=split, targets=targets, boxes=[ss.Box(boxes[colour])])
        )

    def train(use_text, epochs):
        torch.manual_seed(seed)
        options = {"use_text": use_text, "augment": False, "freeze_backbone": True, "anchors": "yolo", "neck_width": 8}
        options |= {"lr": 1e-2, "pretrained_lr": 3e-3, "dropout": 0.0}
        options["text_loss_weight"] = 0.1  # to the tagger all colours are alike, which slows the detector's learning
        model = ss.MSTI(**helpers.tiny_options("msti", backbones) | options)
        data = ss.PostDataModule.from_records(records, batch_size=6)
        helpers.trainer(max_epochs=epochs, check_val_every_n_epoch=epochs).fit(model, datamodule=data)
        identifier = model.predictor()
        identifier.min_score = 0
        return identifier

    def found(identifier, posts):
        pairs = zip(identifier.predict(posts), posts, strict=True)
        return np.mean([match(ours.boxes[:1], gold.boxes) for ours, gold in pairs])

    test, model = records[126:], train(True, 14)  # it learns shapes first, and at 8 epochs may not yet heed the text
    assert found(model, test) >= 0.85
    assert [each.targets[0].text for each in model.predict(test)] == [each.targets[0].text for each in test]
    if seed == 0:
        assert 0.1 < found(train(False, 5), test) <= 0.55  # it finds shapes, but can only guess which


def test_a_post_is_the_same_alone_and_in_a_batch(built):
    model, records = built()
    collate = model.eval().collator()
    with torch.no_grad():
        together, alone = model.network(collate(records[:5])), [model.network(collate([each])) for each in records[:5]]
    for row, own in enumerate(alone):
        torch.testing.assert_close(
            together.emissions[row, : own.emissions.shape[1]], own.emissions[0], atol=1e-5, rtol=0
        )
    torch.testing.assert_close(together.boxes, torch.cat([each.boxes for each in alone if each.boxes is not None]))


def test_boxes_go_through_resizing_and_back_to_the_picture_s_pixels(built, monkeypatch):
    model, _ = built()
    post = ss.Post(
        "x", picture=Image.new("RGB", (1000, 300)), boxes=[ss.Box((100, 30, 700, 240)), ss.Box((5, 5, 5, 9))]
    )
    shares = replace(model.collator(training=True), augment=False)([post]).gold.boxes.corners[0]
    assert shares.tolist() == [pytest.approx([0.1, 0.1, 0.7, 0.8])]  # the box with no area is left out
    monkeypatch.setattr(model.network.detector, "detect", lambda *_: [torch.column_stack([shares, torch.ones(1)])])
    assert model.predictor().identify(post).boxes == [ss.Box((100, 30, 700, 240), 1.0)]


def test_augmentation_moves_a_box_with_its_pixels(built):
    model, records = built()
    torch.manual_seed(0)
    batch = model.collator(training=True)([records[0]] * 8)
    assert len(batch.gold.boxes.corners.unique(dim=0)) > 4
    for pixels, corners in zip(batch.pictures.pixels.int(), batch.gold.boxes.corners[:, 0], strict=True):
        red = (pixels[0] - pixels[1] > 50).nonzero().flip(1)
        torch.testing.assert_close(torch.cat([red.amin(0), red.amax(0) + 1]).float(), corners * 224, atol=4, rtol=0)


def test_a_path_an_image_and_an_array_give_the_same_result(trained, tmp_path):
    identifier, array = ss.load(trained("msti")), np.random.default_rng(0).integers(0, 255, (50, 80, 3), np.uint8)
    identifier.min_score = 0
    Image.fromarray(array).save("a.png")
    results = [
        identifier.identify("Lovely train", image) for image in ("a.png", Image.fromarray(array), array, array / 255)
    ]
    assert results[0].boxes and all(each.boxes == results[0].boxes for each in results)
    assert identifier.identify("Lovely train").boxes is None and "attention" not in results[0].extra
    attention = identifier.identify("Lovely train", array, attention=True).extra["attention"]
    assert np.shape(attention["text_to_image"]) == (5, 5)
    assert [(word["start"], word["end"]) for word in attention["image_to_text"]] == [(0, 6), (7, 12)]


@pytest.mark.parametrize("encoder", ["roberta", "bert"])
def test_long_and_odd_texts_are_tagged_whole(built, backbones, encoder):
    model, _ = built(text_encoder=backbones[encoder], use_image=False, max_tokens=16, target_bias=100)
    texts = ["word " * 300 + "end", "", "🙄", "\u2060", "वाह क्या", "a [SEP] </s>"]
    results = model.predictor().predict([ss.Post(text) for text in texts])
    assert [each.targets[-1].end if each.targets else None for each in results] == [1503, None, 1, None, 8, 12]
    batch = model.collator()([ss.Post(text) for text in texts]).text
    assert batch.ids.shape[1] <= 16 and ((batch.ids == model.tokenizer.suffix[0]).sum(1) == 1).all()


def test_without_pictures_the_text_side_trains_and_says_so(built, posts, caplog):
    records = [replace(each, image=None) for each in ss.read(posts)]
    model, _ = built(records)
    assert model.network.backbone is None and "only the text side" in caplog.text
    with pytest.raises(ss.SarcasmError, match="requires pictures"):
        built(records, require_image=True)


def test_what_isn_t_annotated_gets_no_loss(built):
    model, records = built(augment=False)
    for blank, silent, heard in (({"targets": None}, "tagger", "detector"), ({"boxes": None}, "detector", "tagger")):
        model.zero_grad()
        model.loss(model.collator(training=True)([replace(each, **blank) for each in records[:2]])).backward()
        assert all(weight.grad is None for weight in model.network.get_submodule(silent).parameters())
        assert all(weight.grad is not None for weight in model.network.get_submodule(heard).parameters())


def test_bf16_keeps_the_crf_and_box_losses_in_float32(built, monkeypatch):
    model, records = built()
    seen = []
    for part in (model.network.tagger, model.network.detector):

        def spy(first, *rest, loss=part.loss):
            seen.append((first.dtype, torch.is_autocast_enabled("cpu")))
            return loss(first, *rest)

        monkeypatch.setattr(part, "loss", spy)
    with torch.autocast("cpu", torch.bfloat16):
        assert model.loss(model.collator(training=True)(records[:4])).isfinite()
    assert seen == [(torch.float32, False)] * 2


def test_the_best_model_is_chosen_on_f1_and_ap50_or_the_one_that_exists(built):
    model, _ = built()
    assert [model.headline(s) for s in ({"f1": 40.0, "ap50": 10.0}, {"f1": 40.0, "ap50": None}, {"ap50": 9.0})] == [
        25,
        40,
        9,
    ]
