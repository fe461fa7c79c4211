import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import helpers
import sarcasm_suite as ss
from sarcasm_suite.affect.batches import LabelCollator
from sarcasm_suite.affect.calibration import calibrate
from sarcasm_suite.data import sample
from sarcasm_suite.moses import MOSES


@pytest.fixture
def seen(monkeypatch):
    """Every text that a classifier is given, in training and otherwise."""
    texts, collate = {True: [], False: []}, LabelCollator.__call__

    def spy(self, records):
        batch = collate(self, records)
        texts[self.training] += map(self.tokenizer.decode, batch.ids.tolist())
        return batch

    monkeypatch.setattr(LabelCollator, "__call__", spy)
    return texts


@pytest.fixture
def explained(monkeypatch):
    """MOSES writes GENERATED. The list counts the dialogues that it is asked about."""
    asked = []
    monkeypatch.setenv("SARCASM_CACHE", "cache")
    monkeypatch.setattr(MOSES, "infer", lambda _, batch, *__: asked.extend(batch.ids) or ["GENERATED"] * len(batch.ids))
    return asked


@pytest.mark.parametrize(
    ("setup", "in_training", "later"), [("none", False, False), ("train", True, False), ("both", True, True)]
)
def test_what_the_classifier_reads_in_each_setup(
    cli, tiny, trained, dialogues, seen, request, setup, in_training, later
):
    explainer = trained("moses")
    request.getfixturevalue("explained")
    named = [] if setup == "none" else ["--explainer", explainer]
    cli("fit", "affect", *tiny("affect"), *named, "--explanations", setup)
    cli("test", "runs/sarcasm")
    cli("predict", "runs/sarcasm", dialogues)
    cli("explain-and-classify", dialogues, "--explainer", explainer, "--classifier", "runs/sarcasm")
    cli("explain-and-classify", dialogues, "--classifier", "runs/sarcasm")
    assert "Asha: I made dinner Ravi: Lovely 0" + " GENERATED" * in_training in seen[True]
    assert len(seen[True]) == 16 and {text.endswith("GENERATED") for text in seen[True]} == {in_training}
    assert len(seen[False]) == 5 + 3 + 3 * 24 and {text.endswith("GENERATED") for text in seen[False]} == {later}
    assert not any("GOLD" in text or "rude" in text for texts in seen.values() for text in texts)


def test_explanations_are_cached_and_overlap_is_reported(cli, tiny, trained, request):
    flags = [*tiny("affect"), "--explainer", trained("moses")]
    asked = request.getfixturevalue("explained")
    assert "trained on 16 of the train rows and 0 of the val rows" in cli("fit", "affect", *flags).err
    cli("fit", "affect", *flags, "--model.task", "humor")
    assert len(asked) == 21 and Path("runs/humour").is_dir()
    cli("test", "runs/humour", "--report", "r.html")
    assert set(json.loads(Path("runs/humour/test/metrics.json").read_text())["explainer"]["rougeL"]) == {"train", "val"}
    assert "Recitation" in Path("r.html").read_text()


def test_gold_explanations_can_t_stand_in(cli, tiny):
    assert (
        "needs generated explanations" in cli("fit", "affect", *tiny("affect"), "--explanations", "both", status=2).err
    )


def test_another_explainer_is_warned_of_and_a_moved_one_is_found(cli, tiny, trained, caplog):
    shutil.copytree(trained("moses"), "runs/moses")
    cli("fit", "affect", *tiny("affect"), "--explainer", "runs/moses")
    cli("fit", "moses", *tiny("moses"), "--seed", "1", "--out", "other")
    shutil.move("runs", "moved")
    command = ["explain-and-classify", "--text", "A: hi", "--classifier", "moved/sarcasm"]
    assert "another explainer" not in cli(*command).err
    assert "another explainer" in cli(*command, "--explainer", "other").err
    for name, is_other in (("moved/moses", False), ("other", True)):
        caplog.clear()
        explainer = ss.load(name)
        assert explainer.module and explainer.identity is None
        ss.ExplainAndClassify(explainer, [ss.load("moved/sarcasm")])
        assert ("another explainer" in caplog.text) == is_other


def test_an_msti_run_s_targets_stand_where_the_explanation_does(cli, tiny, seen):
    root = sample.folder("posts")
    cli(
        "fit",
        "msti",
        *tiny(
            "msti",
            data__root=root,
            model__use_image=False,
            model__lr=1e-2,
            model__pretrained_lr=3e-3,
            trainer__max_epochs=4,
        ),
    )
    cli("fit", "affect", *tiny("affect", data__root=root), "--explainer", "runs/msti")
    hinted = [(post, f"{post.text} {post.targets[0].text}") for post in ss.read(root, "train") if post.targets]
    assert sum(text in seen[True] for _, text in hinted) > 0.8 * len(hinted)
    assert json.loads(cli("test", "runs/sarcasm", "--json").out)["count"] == 20
    result = json.loads(
        cli(
            "explain-and-classify",
            "--text",
            "Best train ever",
            "--explainer",
            "runs/msti",
            "--classifier",
            "runs/sarcasm",
        ).out
    )
    assert {"targets", "labels"} <= set(result)


def test_it_learns_any_label_from_a_table_s_own_column(cli, tiny):
    colours = ["red", "green", "blue"]
    rows = [
        f"{n},Asha,{colours[n % 3]} {n},{colours[n % 3] if n else ''},{'train' if n < 45 else 'val'}" for n in range(60)
    ]
    Path("d.csv").write_text("\n".join(["chat,speaker,text,Colour,split", *rows]))
    options = {"model__pretrained_lr": 3e-3, "model__lr": 1e-2, "trainer__max_epochs": 5, "model__class_weights": True}
    result = cli("fit", "affect", *tiny("affect", data__root="d.csv", **options), "--model.task", "colour")
    assert "Leaving out 1 train record without a label for colour" in result.err
    assert json.loads(cli("test", "runs/colour", "--split", "val", "--json").out)["colour_accuracy"] == 100
    result = ss.load("runs/colour").classify("Asha: green")
    assert result.labels == {"colour": "green"} and sum(result.scores["colour"].values()) == pytest.approx(1, abs=1e-3)


def built(backbones, records, **options):
    model = ss.AffectClassifier(backbones["roberta"], **options)
    model.prepare(ss.DialogueDataModule.from_records(records))
    return model.eval()


def test_truncation_keeps_the_last_turn_and_the_explanation(backbones, dialogues):
    model = built(
        backbones, [replace(each, hint="") for each in ss.read(dialogues)], explanations="both", max_tokens=24
    )
    long = ss.Dialogue([("Asha", "high " * 40), ("Ravi", "red")], hint="green blue")
    assert model.tokenizer.decode(model.collator()([long]).ids[0].tolist()) == "Ravi: red green blue"


def test_classes_come_from_the_data_and_gaps_are_named(backbones, dialogues, caplog):
    records = [each for each in ss.read(dialogues) if (each.split, each.labels["emotion"]) != ("val", "fear")]
    assert built(backbones, records, task="emotion").classes == ["anger", "fear", "joy"]
    assert "The val split has no record of the class fear" in caplog.text
    assert built(backbones, records, task="emotion", classes=["Joy", "anger"]).classes == ["anger", "joy"]
    with pytest.raises(ss.SarcasmError, match="Did you mean 'emotion'"):
        built(backbones, records, task="emotoin")
    with pytest.raises(ss.SarcasmError, match=r"0 or 1, but also 'n/a' \(ids d0\)"):
        built(backbones, [replace(records[0], labels={"sarcasm": "n/a"}), *records[1:]])


def test_a_predictor_follows_its_model_through_training(backbones, dialogues):
    records, model = ss.read(dialogues), ss.AffectClassifier(backbones["roberta"], pretrained_lr=1e-2)
    model.prepare(data := ss.DialogueDataModule(dialogues))
    classifier = model.predictor()
    before = classifier.predict(records)
    helpers.trainer().fit(model, datamodule=data)
    assert before != classifier.predict(records) == model.predictor().predict(records)


def test_class_weights_are_the_inverse_shares(backbones, dialogues):
    model = built(backbones, ss.read(dialogues), task="emotion")
    batch = model.collator(training=True)(ss.read(dialogues)[:1])  # joy: 6 of 16
    plain = model.loss(batch).item()
    model.hparams.class_weights = True
    assert model.loss(batch).item() == pytest.approx(plain * 16 / 3 / 6)


@pytest.mark.parametrize("class_weights", [True, False])
def test_class_weights_let_a_rare_class_be_chosen(backbones, class_weights, tmp_path):
    """A cue makes a rare class five times as likely, which still leaves the common one the likeliest."""
    cues = {"calm": [0, 0, 0], "anger": [0, 1.6, 0], "fear": [0, 0, 1.6]}
    counts = {"calm": (80, 2, 2), "anger": (10, 6, 0), "fear": (10, 0, 6)}
    pairs = [(cue, name) for cue in cues for name, n in zip(cues, counts[cue], strict=True) for _ in range(n)]
    records = [
        ss.Dialogue([("Asha", cue)], labels={"emotion": name}, split=split)
        for split in ("train", "val")
        for cue, name in pairs
    ]
    model = built(backbones, records, task="emotion", class_weights=class_weights)
    order = [list(cues).index(name) for name in model.classes]
    outputs = {cue: torch.tensor(logits, dtype=torch.float)[order] for cue, logits in cues.items()}
    model.calibrate(records[: len(pairs)], [outputs[cue] for cue, _ in pairs])

    [cued] = model.annotate(records[:1], [outputs["anger"]])
    assert max(cued.scores["emotion"], key=cued.scores["emotion"].get) == "calm"
    assert cued.labels == {"emotion": "anger" if class_weights else "calm"}

    model.save(tmp_path / "model")
    [again] = ss.load(tmp_path / "model").module.annotate(records[:1], [outputs["anger"]])
    assert again.labels == cued.labels


def test_calibration_undoes_overconfidence_and_skew(trained):
    torch.manual_seed(0)
    logits, skew = 2 * torch.randn(4000, 3), torch.tensor([1.0, 0.0, -1.0])
    labels = logits.softmax(1).multinomial(1)[:, 0]
    temperature, bias = calibrate(3 * (logits + skew).numpy(), labels.numpy(), torch.zeros(3).numpy())
    assert temperature == pytest.approx(3, rel=0.1) and bias == pytest.approx(-skew.numpy(), abs=0.15)
    assert ss.load(trained("sarcasm")).module.network.temperature != 1


def test_the_newest_runs_of_a_folder_are_used(cli, trained, monkeypatch):
    for task in ("moses", "msti", "sarcasm", "humour", "emotion", "sentiment"):
        shutil.copytree(trained(task), f"runs/{task}")
    older = shutil.copytree(trained("sarcasm"), Path("runs/zzz")) / "run.json"
    older.write_text(json.dumps(json.loads(older.read_text()) | {"finished": "2001"}))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Asha: I cooked.\nRavi: Wonderful.\n")))
    result = cli("explain-and-classify", "-", "--runs", "runs")
    row = json.loads(result.out)
    assert "runs/sarcasm for sarcasm" in result.err and "zzz" not in result.err
    assert set(row["labels"]) == set(row["scores"]) == {"sarcasm", "humour", "emotion", "sentiment"}
    assert "explanation" in row
    assert row["explanation_applies"] == bool(row["labels"]["sarcasm"])


def test_a_sincere_turn_is_shown_without_its_explanation(trained, capsys):
    from sarcasm_suite.cli._output import emit

    classifier = ss.load(trained("sarcasm"))
    classifier.module.network.output.bias.data[0] = 99
    results = ss.ExplainAndClassify(ss.load(trained("moses")), [classifier])("A: Nice day")
    emit(results, None, as_table=True)
    assert results[0].extra["explanation_applies"] is False and "explanation" not in capsys.readouterr().out


def test_turns_and_speakers_can_be_chosen(trained, dialogues):
    classifiers = [ss.load(trained("sarcasm"))]
    chat = ss.Dialogue([("A", "1"), ("B", "2"), ("A", "3")], id="c", labels={"sarcasm": 1})

    def looked_at(**options):
        return [
            (r.id, len(r.turns), "gold" in r.extra) for r in ss.ExplainAndClassify(None, classifiers, **options)([chat])
        ]

    assert looked_at(turns="each") == [("c-1", 1, False), ("c-2", 2, False), ("c-3", 3, True)]
    assert looked_at(turns="each", speaker="a") == [("c-1", 1, False), ("c-3", 3, True)]
    assert looked_at(speaker="B") == [("c", 2, False)]
    with pytest.raises(ss.SarcasmError, match="Unknown speaker 'Z'"):
        looked_at(speaker="Z")
    assert [each.id for each in ss.ExplainAndClassify(None, classifiers)(ss.read(dialogues))] == [
        f"d{n}" for n in range(24)
    ]


def test_frozen_layers_keep_their_weights(backbones, dialogues):
    options = helpers.tiny_options("affect", backbones) | {"architecture": {"num_hidden_layers": 2}}
    model = ss.AffectClassifier(task="sarcasm", freeze_text=0.5, **options)
    model.prepare(data := ss.DialogueDataModule(dialogues))
    before = {name: weight.clone() for name, weight in model.network.encoder.state_dict().items()}
    helpers.trainer().fit(model, datamodule=data)
    changed = [name for name, weight in model.network.encoder.state_dict().items() if not weight.equal(before[name])]
    assert {".".join(name.split(".")[:3]) for name in changed} == {"encoder.layer.1"}


@pytest.mark.parametrize("words", [["red", "green"], ["red", "green", "blue"]])
def test_a_probe_classifies_before_any_weight_has_learnt(backbones, words):
    records = [ss.Post(words[n % len(words)], labels={"sarcasm": n % len(words)}, split="train") for n in range(60)]
    torch.manual_seed(0)
    model = ss.AffectClassifier(backbones["roberta"], probe=40, lr=1e-12, pretrained_lr=1e-12)
    helpers.trainer(max_steps=1, limit_val_batches=0).fit(model, datamodule=ss.DialogueDataModule.from_records(records))
    assert all(each.scores["sarcasm"][str(n)] > 0.9 for n, each in enumerate(model.predictor().predict(words)))


def test_it_learns_a_speaker_s_habit_and_knows_nothing_of_a_stranger(backbones, cli):
    names = ["ЛЮДА", "яша"] * 20 + ["once"]
    records = [ss.Dialogue([(name, "red")], labels={"sarcasm": n % 2}, split="train") for n, name in enumerate(names)]
    model = ss.AffectClassifier(backbones["bert"], speakers=True, probe=50, lr=1e-12, pretrained_lr=1e-12)
    helpers.trainer(max_steps=1, limit_val_batches=0).fit(model, datamodule=ss.DialogueDataModule.from_records(records))
    model.save("saved")
    asked = [ss.Dialogue([(name, "red")]) for name in ("люда", "дуся", "Яша")]
    assert len(model.collator()(asked).ids.unique(dim=0)) == 1  # the tokenizer can't tell these names apart
    never, stranger, always = (each.scores["sarcasm"]["1"] for each in ss.load("saved").predict(asked))
    assert model.spec.speakers == ["люда", "яша"] and never < 0.2 < stranger < 0.8 < always
    assert "speakers" in cli("export", "saved", "--format", "onnx", "--out", "out", status=2).err


@pytest.mark.parametrize("modality", ["audio", "video"])
def test_a_label_that_only_the_clip_holds_is_learnt_only_with_it(backbones, tmp_path, modality, caplog):
    rng, records = np.random.default_rng(0), []
    for n in range(130):
        np.save(clip := tmp_path / f"{n}.npy", rng.normal(2 * (n % 2), 0.5, size=(rng.integers(3, 9), 5)))
        fields = {"split": "train" if n < 100 else "val", "labels": {"sarcasm": n % 2}, modality: clip}
        records.append(ss.Dialogue([("Asha", "Lovely")], **fields))

    def accuracy(modalities):
        torch.manual_seed(0)
        options = {"fusion_layer": 0, "modality_width": 8, "lr": 5e-3, "pretrained_lr": 1e-3}
        model = ss.AffectClassifier(backbones["roberta"], modalities=modalities, **options)
        data = ss.DialogueDataModule.from_records(records, batch_size=10)
        helpers.trainer(max_epochs=6, check_val_every_n_epoch=6).fit(model, datamodule=data)
        model.save("saved")
        return np.mean(
            [each.labels == each.extra["gold"]["labels"] for each in ss.load("saved").predict(records[100:])]
        )

    assert accuracy([modality]) == 1 and "the media" not in caplog.text
    assert accuracy([]) == 0.5 and "doesn't use the media of 100 training" in caplog.text
    assert "whose media this model ignores, as it was trained without any: 30" in caplog.text
