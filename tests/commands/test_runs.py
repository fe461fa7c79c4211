"""Fitting, testing and predicting through the command, and what happens when they go wrong."""

import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import timm
import torch
import yaml

import helpers
import sarcasm_suite as ss
from sarcasm_suite.moses import MOSES
from sarcasm_suite.storage import model_folder
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.config import recipes

RECIPES = [(kind, name) for kind in ("moses", "msti", "affect") for name in recipes(kind)]


@pytest.fixture
def copy(trained):
    return lambda task="moses": shutil.copytree(trained(task), Path("run"))


@pytest.mark.parametrize(("kind", "name"), RECIPES)
def test_every_recipe_names_networks_that_exist(cli, kind, name):
    options = yaml.safe_load(cli("fit", kind, "--config", name, "--print_config").out)["model"]
    {"moses": ss.MOSES, "msti": ss.MSTI, "affect": ss.AffectClassifier}[kind](**options)
    if kind == "moses":
        assert helpers.HUB_MODELS[options["backbone"]] in ("bart", "mbart", "smollm3")
        assert options["features"]["video_encoder"] in timm.list_pretrained()
    else:
        assert helpers.HUB_MODELS[options["text_encoder"]] in ("bert", "roberta", "xlm-roberta")
    if kind == "msti" and options["backbone"] not in timm.list_pretrained():
        assert helpers.HUB_MODELS[options["backbone"]] == "dinov2"


@pytest.mark.parametrize(("kind", "name"), RECIPES)
def test_every_recipe_trains(cli, tiny, kind, name):
    if (kind, name) == ("moses", "paper") and not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    short = {"trainer__limit_train_batches": 1, "data__num_workers": 0, "model__architecture": "{}"}
    short |= {"trainer__limit_val_batches": 1} if name == "sarcasm-multi" else {}  # which has it switched off
    short |= {"model__modalities": "[]", "model__rnn_width": 8} if name in ("rnn", "pgn") else {}
    short |= {"model__width": "null"} if name == "region-transformer" else {}
    result = cli("fit", kind, "--config", name, *tiny(kind, **short), "--out", "run")
    assert "Run: run\nScore it: sarcasm test run\n" in result.out and Run(Path("run")).record()["validation"]


def test_a_run_folder_holds_what_is_needed_to_repeat_it(trained):
    run = Run(trained("moses"))
    record = run.record()
    assert {"config.yaml", "run.json", "last.ckpt", "logs", "model"} == {p.name for p in run.folder.glob("[!.]*")}
    assert record["modalities"] == ["text", "audio", "video"] and set(record["checksums"]) == {"train", "val", "test"}
    assert record["versions"]["torch"] in torch.__version__ and run.config()["model"]["beams"] == 2


def test_later_configs_override_earlier_ones_and_flags_override_both(cli):
    Path("a.yaml").write_text("extends: paper\nmodel: {beams: 3, lr: 1e-3}\n")
    Path("b.yaml").write_text("model: {beams: 4, length_penalty: 2}\n")
    flags = ["--model.length_penalty=0.5", "--model.architecture.dropout", "0.2", "--print_config"]
    model = yaml.safe_load(cli("fit", "moses", "--config", "a.yaml", "--config", "b.yaml", *flags).out)["model"]
    assert [model[key] for key in ("max_source_tokens", "lr", "beams", "length_penalty")] == [480, 1e-3, 4, 0.5]
    assert model["architecture"] == {"dropout": 0.2}


def test_without_data_it_trains_on_the_sample_with_all_three_features_and_says_so(cli, tiny):
    video = {"model__features__video_encoder": "test_resnet", "model__features__video_pretrained": False}
    result = cli(
        "fit", "moses", *tiny("moses", data__root=None, model__modalities=None, trainer__limit_train_batches=2, **video)
    )
    assert "made-up sample. For real data, give --data.root DATA" in result.err
    spoken = ["pronunciation"] * bool(shutil.which("espeak-ng"))
    assert Run(Path("runs/moses")).record()["modalities"] == ["text", *spoken, "audio", "video"]
    assert "made-up sample" in cli("predict", "runs/moses", "--text", "A: hi").err


@pytest.mark.parametrize("task", ["moses", "msti", "emotion"])
def test_test_writes_what_score_reproduces(cli, copy, dialogues, posts, task):
    scores = json.loads(cli("test", copy(task), "--json").out)
    assert scores == json.loads(Path("run/test/metrics.json").read_text()) and scores["baselines"]
    again = ss.score(posts if task == "msti" else dialogues, "run/test/predictions.jsonl")
    assert again.items() <= scores.items() and again["intervals"] and again["subsets"]
    assert "baseline: " in cli("test", "run/model", "--split", "dev").out and Path("run/val/metrics.json").is_file()


@pytest.mark.parametrize("task", ["moses", "msti", "emotion"])
def test_a_run_its_model_and_its_checkpoint_predict_alike(cli, trained, dialogues, posts, task):
    data = posts if task == "msti" else dialogues
    outputs = {cli("predict", trained(task) / part, data, "--split", "test").out for part in ("", "model", "last.ckpt")}
    rows, *others = ([row | {"models": None} for row in helpers.read_lines(output)] for output in outputs)
    assert others == [rows, rows]
    for row, gold in zip(rows, ss.read(data, "test"), strict=True):
        assert row["id"] == gold.id and row["gold"]["labels"] == gold.labels and "english_explanation" not in row
        assert set(row.get("labels", ())) == ({task} if task == "emotion" else set())


@pytest.mark.parametrize(
    ("task", "precision"), [("moses", "int8"), ("moses", "bf16"), ("msti", "bf16"), ("humour", "bf16")]
)
def test_lower_precisions_predict(cli, trained, task, precision):
    row = json.loads(cli("predict", trained(task), "--text", "A: Lovely train", "--precision", precision).out)
    assert row.keys() & {"explanation", "targets", "labels"}


def test_a_file_with_no_splits_is_tested_whole(cli, copy):
    Path("new.csv").write_text("text,sarcasm\n" + "Great,1\nFine,0\n" * 10)
    assert json.loads(cli("test", copy("sarcasm"), "--data.root", "new.csv", "--json").out)["count"] == 20


def test_a_skipped_record_keeps_its_place(cli, trained):
    Path("in.jsonl").write_text('{"turns": ["A: x"], "mine": 1}\n{"id": "b", "turns": []}\n{"turns": ["A: y"]}\n')
    assert "in.jsonl, line 2, id b" in cli("predict", trained("moses"), "in.jsonl", "--out", "out.jsonl", status=2).err
    assert not Path("out.jsonl").exists()
    cli("predict", trained("moses"), "in.jsonl", "--out", "out.jsonl", "--skip-invalid")
    first, second, third = helpers.read_lines(Path("out.jsonl"))
    assert (first["mine"], third["id"]) == (1, "3") and second == {
        "id": "b",
        "error": "in.jsonl, line 2: it has no turns",
    }


def test_the_output_is_never_the_input(cli, trained):
    helpers.write_lines(Path("set/test.jsonl"), [{"turns": ["A: x"]}])
    Path("link.jsonl").symlink_to("set/test.jsonl")
    for command in (
        ["predict", trained("moses"), "set/test.jsonl"],
        ["data", "convert", "set"],
        ["baseline", "majority", "set"],
    ):
        assert "is the input" in cli(*command, "--out", "link.jsonl", status=2).err


def test_text_can_t_drive_the_terminal(cli, trained, monkeypatch):
    text = "[red]x[/red] \x1b[2J\x9b1m"
    assert not {"\x1b", "\x9b"} & set(cli("predict", trained("msti"), "--text", text).out)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert r"[red]x[/red] \x1b[2J\x9b1m" in cli("predict", trained("msti"), "--text", text).out
    assert "\x1b" not in cli("data", "convert", "\x1b[2J", status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fti", "Did you mean 'fit'"),
        ("fit mosses", "Did you mean 'moses'"),
        ("fit moses --config cpuu", "Did you mean 'cpu'"),
        ("fit moses --model.beam 3", "Did you mean '--model.beams'"),
        ("fit moses --trainer.max_epoch 3", "Did you mean '--trainer.max_epochs'"),
        ("fit moses --overwrit", "Did you mean '--overwrite'"),
        ("fit moses --model.beams many", "--model.beams must be int, not 'many'"),
        ("fit moses --model.modalities [audoi]", "Did you mean 'audio'"),
        ("fit moses --model.fusion spotlihgt", "Did you mean 'spotlight'"),
        ("fit moses --data.batch_size 0", "batch_size must be above 0"),
        ("fit moses --model.freeze_text 6", "freeze_text is a share from 0 to 1, not 6"),
        ("fit affect --model.warmup 500", "warmup is a share from 0 to 1, not 500"),
        ("fit msti --model.dropout -0.1", "dropout must be below 1 and at least 0, not -0.1"),
        ("fit msti --model.feature_dropout 1", "feature_dropout must be below 1"),
        ("fit moses --model.modality_dropout 1", "modality_dropout must be below 1"),
        ("fit affect --model.dropout 1", "dropout must be below 1"),
        ("fit moses --data.root nowhere", "nowhere doesn't exist"),
        ("fit moses --trainer.precision 7", "--trainer option can't be used"),
        ("fit msti --model.image_size 300", "multiple of 32"),
        ("fit msti --model.backbone resnt18", "Did you mean 'resnet18'"),
        ("fit moses --model.pretrained", "--model.pretrained needs a value"),
        ("fit moses --model.modalities audio", "must be a list of pronunciation or audio or video, not 'audio'"),
        ("fit moses --model.lr -1e-3", "lr must be above 0, not -0.001"),
        ("fit moses --explainer run", "Unknown option '--explainer'"),
        ("fit moses --llm-url URL", "--llm-url goes with --explainer llm:MODEL"),
        ("fit moses --resume --print_config", "--resume has no effect"),
        ("fit affect --explainer run --explanations none", "--explainer has no effect"),
        ("study mustard --seeds 1 2 --seed 3", "--seed has no effect"),
        ("export run --out a --allow-gtts", "Unknown option '--allow-gtts'"),
        ("push run hf://a/b --llm-url URL", "Unknown option '--llm-url'"),
        ("features a --model.lr 1", "--model.lr changes no feature"),
        ("features a --trust-pickle", "--trust-pickle goes with --import"),
        ("features a --import b --export c", "--export has no effect"),
        ("rate make a b --json", "--json goes with `sarcasm rate score`"),
        ("rate score a --size 3", "--size goes with `sarcasm rate make`"),
        ("baseline template a --as posts", "--as can't be posts"),
        ("data split a --out b --folds 2 --test 0.2", "--test has no effect"),
        ("data split a --out b --no-groups --group-by speaker", "--group-by has no effect"),
        ("predict llm:tiny --text a --engine onnx", "--engine is for a model that runs here"),
        ("predict sarcasm-en --text a --details", "sarcasm-en has none"),
        ("predict explain-en --text a --explainer run", "explain-en reads none"),
        ("test explain-en --llm-url URL", "explain-en uses none"),
        ("score a b --jsn", "Did you mean '--json'"),
        ("predict run", "either INPUT"),
        ("predict run a --out b.txt", "Unknown file extension"),
    ],
)
def test_mistakes_are_named_before_anything_is_downloaded_or_written(cli, tmp_path, words, message):
    assert message in cli(*words.split(), status=2).err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_run_of_the_wrong_kind_is_refused(cli, trained):
    for words in (["fit", "moses", "--init"], ["explain-and-classify", "--text", "A: b", "--classifier"]):
        assert "is a model of the kind msti" in cli(*words, trained("msti"), status=2).err


def test_a_hub_that_can_t_be_reached_gets_one_line(dialogues, tmp_path):
    with helpers.loopback(lambda *_: (403, b"")) as url:
        hub = {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        result = helpers.run_command("fit", "affect", "--config", "cpu", "--data.root", dialogues, env=hub)
    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert result.stderr.startswith("error: Can't load 'FacebookAI/roberta-base'")


def test_nothing_is_overwritten_unasked(cli, tiny, copy):
    command, weights = ["fit", "moses", *tiny("moses", seed=1)], copy() / "model/model.safetensors"
    before = weights.read_bytes()
    Path("run/notes.txt").write_text("mine")
    assert "--overwrite" in cli(*command, "--out", "run", status=2).err
    cli(*command, "--out", "run", "--overwrite", "--model.backbone", "./gone", status=2)
    assert "not a run folder" in cli(*command, "--out", ".", "--overwrite", status=2).err
    with Run(Path("run")).locked():
        assert "Another process" in cli(*command, "--out", "run", "--overwrite", status=2).err
    assert weights.read_bytes() == before
    cli(*command, "--out", "run", "--overwrite")
    assert weights.read_bytes() != before and Path("run/notes.txt").exists()
    shutil.copytree("run", "runs/moses")
    assert "Run: runs/moses-2" in cli(*command).out


def test_resume_refuses_changed_data_or_a_changed_model(cli, copy, dialogues):
    command = ["fit", "moses", "--out", copy(), "--resume", "--trainer.max_epochs", "2"]
    assert "can't change --model.beams" in cli(*command, "--model.beams", "3", status=2).err
    data = shutil.copytree(dialogues.parent, Path("moved")) / dialogues.name
    assert "Epoch 2" in cli(*command, "--data.root", data).err
    shutil.copy("moved/audio1.npy", "moved/audio0.npy")
    assert "the train split has changed" in cli(*command, status=2).err


def test_the_best_model_is_kept_and_training_stops_early(cli, tiny, monkeypatch):
    weights = []

    def headline(model, _scores):
        weights.append(model.network.bart.lm_head.weight.detach().clone())
        return [1.0, 5.0, 3.0, 4.0][model.current_epoch]

    monkeypatch.setattr(MOSES, "headline", headline)
    assert "Validation, epoch 2" in cli("fit", "moses", *tiny("moses", trainer__max_epochs=9, patience=2)).out
    assert torch.equal(ss.load("runs/moses").module.network.bart.lm_head.weight, weights[2]) and len(weights) == 8


def test_without_validation_the_last_model_is_kept(cli, tiny):
    result = cli("fit", "affect", *tiny("affect", trainer__limit_val_batches=0))
    assert "Validation, epoch" not in result.out + result.err
    assert ss.load("runs/sarcasm").classify("A: b").labels


def test_a_nan_loss_names_the_batch_and_lack_of_memory_names_the_options(cli, tiny, monkeypatch):
    monkeypatch.setattr(MOSES, "loss", lambda *_: torch.tensor(torch.nan))
    told = cli("fit", "moses", *tiny("moses", data__batch_size=16), status=2).err
    assert "loss became nan" in told and all(f"d{n}" in told for n in range(16))
    monkeypatch.setattr(MOSES, "loss", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "--data.batch_size" in cli("fit", "moses", *tiny("moses"), status=2).err


@pytest.mark.parametrize("writer", [(torch, "save"), (model_folder, "save_file")], ids=["checkpoint", "model"])
def test_a_full_disk_leaves_the_last_model_and_checkpoint_whole(cli, copy, monkeypatch, writer):
    def full(_content, target):
        target.write(b"half") if hasattr(target, "write") else target.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    command = ["fit", "moses", "--out", copy(), "--resume", "--trainer.max_epochs", "2"]
    with monkeypatch.context() as patch:
        patch.setattr(*writer, full)
        patch.setattr(MOSES, "headline", lambda *_: 99.0)
        assert "No space left" in cli(*command, status=2).err
    assert ss.load("run") and ss.load("run/last.ckpt") and not list(Path("run").rglob("*.partial"))
    assert "Epoch 2" in cli(*command).err


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (
            "model/model.json",
            lambda text: text.replace(b'"format_version": 2', b'"format_version": 3'),
            "format version 3",
        ),
        ("model/model.json", lambda text: text[:99], "model.json is cut off"),
        ("model/model.safetensors", lambda text: text[:-9], "model.safetensors is cut off"),
        ("model/tokenizer.json", None, "tokenizer.json is missing"),
        ("last.ckpt", lambda text: text[:-999], "last.ckpt is cut off"),
    ],
)
def test_a_damaged_model_is_refused_by_name(copy, name, damage, message):
    file = copy() / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(ss.SarcasmError, match=message):
        ss.load(file if name == "last.ckpt" else "run")


class Planted:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_stranger_s_run_executes_nothing(cli, copy):
    Path("planted.py").write_text("import os\nos.mkdir('ran')\n")
    config = copy() / "config.yaml"
    for file in (config, Path("run/model/model.json")):
        file.write_text(file.read_text().replace("spotlight", "planted.Fusion"))
    fit = ["fit", "moses"]
    for words in (
        ["test", "run"],
        [*fit, "--init", "run"],
        [*fit, "--out", "run", "--resume"],
        [*fit, "--config", config],
    ):
        assert "planted.Fusion" in (told := cli(*words, status=2).err) and "--trust-code" in told
    for text in ("trainer: {callbacks: [{class_path: planted.X}]}", "seed: !!python/object/apply:os.mkdir [ran]"):
        config.write_text(text)
        cli(*fit, "--out", "run", "--resume", status=2)
    torch.save({"state_dict": Planted()}, "run/last.ckpt")
    cli("predict", "run/last.ckpt", "--text", "A: b", status=2)
    assert not Path("ran").exists()


def test_predict_holds_only_a_window_of_records(trained):
    taken = []
    stream = ss.load(trained("sarcasm")).stream(taken.append(n) or ss.Dialogue([("A", "b")]) for n in range(20_000))
    next(stream)
    assert 256 <= len(taken) < 512


def test_short_epochs_still_show_progress_in_a_log(cli, tiny, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=2).__next__)  # an epoch's 4 batches take 8 seconds
    told = cli("fit", "affect", *tiny("affect", trainer__max_epochs=6, trainer__check_val_every_n_epoch=6)).err
    assert 2 <= told.count("(loss ") <= 3
