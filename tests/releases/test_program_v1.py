"""A user's program, written against version 1, that uses every name in its Python reference. It may not change."""

import logging
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch
from torch import nn

import helpers
import sarcasm_suite as ss
from sarcasm_suite import affect, metrics, moses, msti
from sarcasm_suite.pipeline import with_hints

V1 = helpers.ROOT / "tests/fixtures/v1"
CHAT = "Asha: I cooked.\nRavi: Wonderful."


def test_records():
    dialogue = ss.Dialogue([ss.Turn("Asha", "I cooked."), ("Ravi", "Wonderful.")], id="a", explanation="It is bad.")
    post = ss.Post("Lovely train", id="b", targets=[ss.Span(7, 12, "train")], boxes=[ss.Box((0, 0, 4, 5), 0.5)])
    assert (dialogue.turns[1].speaker, dialogue.turns[1].text, dialogue.extra) == ("Ravi", "Wonderful.", {})
    assert post.to_dict()["targets"] == [{"start": 7, "end": 12, "text": "train"}]
    for record in (dialogue, post):
        ss.write([record], "records.jsonl")
        records = ss.read("records.jsonl")
        assert isinstance(records, ss.Records) and records == [record]
        assert list(records.to_dataframe()["id"]) == list(record.to_dataframe()["id"]) == [record.id]
        assert "<article" in records._repr_html_() and "<article" in record._repr_html_()
    options = {"kind": "posts", "columns": {}, "skip_invalid": True, "allow_missing_pictures": True}
    assert len(ss.read(V1 / "data/posts.jsonl", split="test", **options)) == 3
    with pytest.raises(ss.SarcasmError):
        ss.read("nowhere.csv")


def test_predictors(caplog):
    options = {"device": "cpu", "precision": "32", "batch_size": 2, "features": "features", "explainer": None}
    explainer = ss.load(V1 / "runs/moses", kinds=("moses",), trust_code=False, allow_gtts=False, **options)
    identifier, classifier = ss.load(V1 / "runs/msti"), ss.load(str(V1 / "runs/emotion"))
    assert isinstance(explainer, moses.Explainer) and isinstance(explainer.module, ss.MOSES)
    assert isinstance(identifier, msti.Identifier) and isinstance(identifier.module, ss.MSTI)
    assert isinstance(classifier, affect.Classifier) and isinstance(classifier.module, ss.AffectClassifier)

    explainer.details = True
    media = {"audio": V1 / "data/audio1.npy", "video": V1 / "data/video1.npy", "start": None, "end": None}
    explained = explainer.explain(CHAT, **media)
    assert explained.explanation and set(explained.extra["gates"]) == {"audio", "video"}
    post = identifier.identify("Lovely train", image=V1 / "data/0.jpg", attention=True)
    assert isinstance(post.targets, list) and isinstance(post.boxes, list) and "attention" in post.extra
    labelled = classifier.classify([("Asha", "I cooked."), ("Ravi", "Wonderful.")])
    assert labelled.labels["emotion"] in labelled.scores["emotion"]
    assert classifier.classify(CHAT).scores == classifier.classify(ss.Dialogue(labelled.turns)).scores

    records = ss.read(V1 / "data/dialogues.jsonl", "test")
    predictions = classifier.predict(records)
    assert list(classifier.stream(records)) == predictions and predictions[0].extra["gold"]["labels"]
    classifier.save("copy")
    assert ss.load("copy").predict(records, skip_invalid=True) == predictions
    scores = ss.score(V1 / "data/dialogues.jsonl", predictions, against=predictions, split="test", seed=1)
    assert scores["count"] == 3 and scores["against"]["emotion_f1"]["difference"] == 0

    pipeline = ss.ExplainAndClassify(explainer, [classifier], turns="each", speaker="Ravi")
    with caplog.at_level(logging.WARNING, "sarcasm_suite"):
        assert pipeline(CHAT)[0].labels == labelled.labels
    assert {record.name for record in caplog.records} == {"sarcasm_suite"}
    assert list(pipeline.stream(records)) == pipeline(records)
    assert [each.hint for each in with_hints(explainer, records)] == [r.explanation for r in explainer.predict(records)]


class Added(nn.Module):
    def __init__(self, width, modality_widths):
        super().__init__()
        self.project = nn.Linear(modality_widths["audio"], width)

    def forward(self, text, mask, modalities):
        return text + self.project(modalities["audio"].values) * modalities["audio"].present[:, None, None]


@pytest.mark.parametrize("kind", ["moses", "msti", "affect"])
def test_training(kind, backbones):
    options = helpers.tiny_options(kind, backbones)
    if kind == "moses":
        features = ss.FeatureSettings(audio_extractor="librosa")
        model = ss.MOSES(options.pop("backbone"), fusion="maf", features=features, modalities=["audio"], **options)
    elif kind == "msti":
        model = ss.MSTI(options.pop("text_encoder"), options.pop("backbone"), **options)
    else:
        model = ss.AffectClassifier(options["text_encoder"], task="humour", class_weights=True)
    if kind == "msti":
        data = ss.PostDataModule(V1 / "data/posts.jsonl", 4, 4, allow_missing_pictures=True)
    else:
        data = ss.DialogueDataModule.from_records(ss.read(V1 / "data/dialogues.jsonl"), batch_size=4, seed=1)
    assert isinstance(model, pl.LightningModule) and set(data.splits) == {"train", "val", "test"}
    model.prepare(data)
    assert isinstance(model.network, nn.Module) and model.hparams["lr"] > 0

    keep = pl.callbacks.ModelCheckpoint("checkpoints", "best", monitor="val/score", mode="max")
    trainer = helpers.trainer(gradient_clip_val=1.0, callbacks=[keep], enable_checkpointing=True)
    trainer.fit(model, datamodule=data)
    name = {"moses": "rouge2", "msti": "exact_match", "affect": "humour_f1"}[kind]
    assert {"train/loss", "val/score", f"val/{name}"} <= set(trainer.callback_metrics)
    trainer.test(model, datamodule=data, verbose=False)
    assert name in model.scores and len(model.predictions) == 3

    model.save("my-model")
    records = data.splits["test"]
    expected = model.predictor(device="cpu", precision="32", batch_size=4).predict(records)
    reopened = type(model).load_from_checkpoint("checkpoints/best.ckpt").predictor(batch_size=4)
    for predictor in (ss.load("my-model", batch_size=4), ss.load("checkpoints/best.ckpt", batch_size=4), reopened):
        assert predictor.predict(records) == expected


def test_a_fusion_of_one_s_own(backbones):
    options = helpers.tiny_options("moses", backbones)
    model = ss.MOSES(fusion=(fusion := Added(32, {"audio": 8})), modalities=["audio"], **options)
    before = fusion.project.weight.clone()
    helpers.trainer().fit(model, datamodule=ss.DialogueDataModule(V1 / "data/dialogues.jsonl"))
    assert not fusion.project.weight.equal(before) and not Path("runs").exists()


def test_the_blocks_of_moses():
    text, sound, mask = torch.randn(2, 5, 8), torch.randn(2, 5, 4), torch.ones(2, 5, dtype=torch.bool)
    assert moses.MCA2(primary_width=8, context_width=4, width=8)(text, sound, mask).shape == text.shape
    assert moses.GIF(width=8)(text, text, mask).shape == text.shape
    assert moses.ModalityEncoder(features=4, width=8, layers=1, heads=2, dropout=0.0)(sound, mask).shape == text.shape
    for fusion in (moses.Concatenation, moses.DotProduct, moses.UngatedMCA2, moses.MAF, moses.Spotlight):
        modalities = {"audio": moses.Modality(values=sound, present=mask[:, 0])}
        assert fusion(width=8, modality_widths={"audio": 4})(text, mask, modalities).shape == text.shape


def test_the_blocks_of_msti():
    channels, sides = [4, 6, 8], [28, 14, 7]
    maps = [torch.randn(2, own, side, side) for own, side in zip(channels, sides, strict=True)]
    mask = torch.ones(2, 75, dtype=torch.bool)
    tokens = msti.MCE(width=8, heads=2, layers=1, dropout=0.0)(msti.B2M(channels=channels, width=8)(maps), mask)
    neck = msti.Neck(channels=channels, width=4)
    restored = msti.M2N(channels=channels, width=8, gain=1.0)(tokens, sides)
    assert msti.Head(channels=neck.channels)(neck(restored)).shape == (2, 3 * (28**2 + 14**2 + 7**2), 5)
    for tagger in (msti.BiLSTMCRF(width=8, hidden=4, layers=1, dropout=0.0), msti.LinearTagger(width=8, dropout=0.0)):
        emissions = tagger(tokens, mask)
        assert tagger.loss(emissions, torch.tensor(tagger.decode(emissions, mask)), mask) > 0


class LengthRatio(metrics.RecordMetric):
    def applies_to(self, gold):
        return gold.explanation is not None

    def statistics(self, predicted, gold):
        return [len(predicted.explanation), len(gold.explanation)]

    def summarise(self, rows, weights):
        ours, theirs = weights @ rows
        return {"length_ratio": 100 * ours / theirs}


def test_metrics():
    dialogues, posts = (ss.read(V1 / f"data/{name}.jsonl") for name in ("dialogues", "posts"))
    for metric, records, name in (
        (metrics.ExplanationScores(), dialogues, "rougeL"),
        (metrics.LabelScores(task="sarcasm", classes=[0, 1]), dialogues, "sarcasm_f1"),
        (LengthRatio(), dialogues, "length_ratio"),
        (metrics.TargetScores(), posts, "exact_match"),
        (metrics.BoxScores(), posts, "ap50"),
    ):
        metric.update(records, records)
        assert metric.compute()[name] == pytest.approx(100)
