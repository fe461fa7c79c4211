"""CONTRIBUTING's examples, used from outside the package."""

import inspect
import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import helpers
import sarcasm_suite as ss
from sarcasm_suite.datasets import DATA_SETS


@pytest.fixture(autouse=True)
def examples(in_empty_folder):
    page = (helpers.ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"(?s)```python\n# (my_\w+)\.py\n(.*?)```", page))
    for name, code in files.items():
        Path(f"{name}.py").write_text(code, encoding="utf-8")
    yield
    for name in files:
        sys.modules.pop(name, None)


def test_a_subclass_trains_with_its_own_option_and_reloads_as_itself(cli, tiny, trained):
    command = ["fit", "my_classifier.Smoothed", "--out", "run"]
    assert "Each label's share" in " ".join(cli(*command, "--help-all").out.split())
    assert "smoothing is a share" in cli(*command, *tiny("affect"), "--model.smoothing", "2", status=2).err
    cli(*command, *tiny("affect"), "--model.smoothing", "0.2", "--init", trained("sarcasm"))
    assert "kind my_classifier.Smoothed, not affect" in cli("fit", "affect", "--out", "run", "--resume", status=2).err
    assert "Epoch 2" in cli(*command, "--resume", "--trainer.max_epochs", "2").err
    del sys.modules["my_classifier"]
    for stored in ("run", "run/last.ckpt"):
        assert "--trust-code" in cli("predict", stored, "--text", "A: hi", status=2).err
    assert "my_classifier" not in sys.modules
    for stored in ("run", "run/last.ckpt"):
        model = ss.load(stored, trust_code=True).module
        assert (type(model).__name__, model.options.smoothing) == ("Smoothed", 0.2)
    assert type(model).load_from_checkpoint("run/last.ckpt").options.smoothing == 0.2


def test_a_new_model_learns_a_new_data_set_and_a_new_metric_scores_it(cli, backbones, monkeypatch):
    rows = [f"I love {colour} {n}||{colour}" for n in range(20) for colour in ("red", "green", "blue")]
    Path("mirror").mkdir()
    Path("mirror/quips.txt").write_text("\n".join(rows))
    monkeypatch.syspath_prepend(".")
    monkeypatch.setitem(DATA_SETS, "quips", None)  # so that it is taken out again
    import my_data

    my_data.DATA_SET.files["quips.txt"] = helpers.sha256(Path("mirror/quips.txt"))
    cli("data", "fetch", "quips", "--mirror", "mirror")
    options = {"model.text_encoder": backbones["roberta"], "data.root": "data/quips", "data.batch_size": 4}
    options |= {"model.lr": 0.01, "model.pretrained_lr": 0.003, "trainer.max_epochs": 5, "trainer.precision": 32}
    cli("fit", "my_model.Chooser", *helpers.as_flags(options))
    tested = json.loads(cli("test", "runs/chooser", "--split", "val", "--trust-code", "--json").out)
    assert tested["rougeL"] == 100
    cli("predict", "runs/chooser", "data/quips", "--trust-code", "--out", "chosen.jsonl")
    scores = json.loads(cli("score", "data/quips", "chosen.jsonl", "--metric", "my_metric.LengthRatio", "--json").out)
    assert scores["length_ratio"] == 100 and scores["intervals"]["length_ratio"] == [100, 100]


@pytest.mark.parametrize(
    "chosen_by", [("--runs", "runs"), ("--explainer", "runs/chooser", "--classifier", "humour-en")]
)
def test_a_new_model_serves_as_the_explainer(cli, backbones, dialogues, as_starters, chosen_by):
    cli(
        "fit",
        "my_model.Chooser",
        "--model.text_encoder",
        backbones["roberta"],
        "--data.root",
        dialogues,
        "--trainer.max_steps",
        "1",
    )
    result = json.loads(
        cli("explain-and-classify", "--text", "A: hi", "--explain", "all", "--trust-code", *chosen_by).out
    )
    assert result["explanation"].startswith("Ravi mocks Asha") and "humour" in result["labels"]
    assert result["models"]["explanations"] == "runs/chooser"
    refused = cli("explain-and-classify", "--text", "A: hi", "--classifier", "runs/chooser", status=2)
    assert "can't be the classifier" in refused.err


def test_our_models_override_only_public_hooks():
    private = {name for name in vars(ss.TaskModule) if name.startswith("_") and not name.startswith(("__", "_abc"))}
    for model in (ss.MOSES, ss.MSTI, ss.AffectClassifier):
        for own in model.__mro__[: model.__mro__.index(ss.TaskModule)]:
            assert private and not private & vars(own).keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit my_model.Nothing", "can't be imported"),
        ("fit json.JSONDecoder", "isn't a subclass of TaskModule"),
        ("fit affect --trainer.logger tensorbord", "Did you mean 'tensorboard'"),
        ("fit affect --trainer.logger mlflow", "The logger mlflow needs a package"),
    ],
)
def test_a_class_that_can_t_be_used_is_named(cli, words, message):
    assert message in cli(*words.split(), status=2).err


@pytest.mark.parametrize("name", ["tensorboard", "pytorch_lightning.loggers.TensorBoardLogger"])
def test_any_lightning_logger_logs_beside_the_csv(cli, tiny, name):
    cli("fit", "affect", *tiny("affect"), "--trainer.logger", name, "--trainer.logger_options.name", "board")
    events = EventAccumulator("runs/sarcasm/logs/board/version_0").Reload()
    best = json.loads(Path("runs/sarcasm/run.json").read_text())["validation"]["sarcasm_macro_f1"]
    assert events.Scalars("val/score")[0].value == pytest.approx(best)
    assert yaml.safe_load(Path("runs/sarcasm/logs/version_0/hparams.yaml").read_text())["task"] == "sarcasm"
    resumed = cli("fit", "affect", "--out", "runs/sarcasm", "--resume", status=2 * ("." in name))
    assert ("--trust-code" in resumed.err) == ("." in name)


def test_help_lists_a_model_s_options_with_their_meanings():
    assert inspect.signature(ss.MSTI).parameters["lr"].default == 1e-3
    assert "lr: The learning rate of new weights." in ss.MSTI.__init__.__doc__
