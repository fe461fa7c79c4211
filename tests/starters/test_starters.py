"""The starters as they are stored, and how they are chosen."""

import json
import shutil
from pathlib import Path

import helpers
import sarcasm_suite as ss
from sarcasm_suite import starters
from sarcasm_suite.storage.runs import Run

NAMES = list(starters.NAMES)


def test_they_are_small_and_name_no_folder():
    files = [path for name in NAMES for path in (starters.FOLDER / name).iterdir()]
    sizes = [path.stat().st_size for path in files]
    assert len(files) == 3 * len(NAMES) and sum(sizes) <= 60e6 and max(sizes) <= 25e6
    assert not any('"/' in path.read_text(encoding="utf-8") for path in files if path.suffix == ".json")


def test_models_lists_them_with_the_scores_that_were_measured(cli):
    for model in json.loads(cli("models", "--json").out):
        assert model["base"] in helpers.HUB_MODELS and all(row["terms"] for row in model["data"])
        measured = json.loads((helpers.ROOT / "benchmarks/results" / model["name"] / "metrics.json").read_text())
        for row in model["scores"]:
            (own,) = (each for name, each in measured["sets"].items() if f"`{name}`" in row["test set"])
            assert row["ours"] in {f"{value:.1f}" for value in own.values() if isinstance(value, float)}
    assert all(name in cli("models").out for name in NAMES)


def test_a_report_names_the_test_set_of_the_flags_precision_in_plain_words():
    assert starters.flag_precision("sarcasm-en").precision_on == "iSarcasmEval, 1,400 tweets"


def test_offline_the_error_says_what_to_fetch(cli):
    told = cli("explain-and-classify", "--text", "hi", "--small", status=2).err
    assert "The first use downloads 1.9 GB: FacebookAI/roberta-large (1.4 GB)" in told
    assert "The first sarcastic row downloads facebook/bart-large-cnn (1.6 GB)." in told
    assert "hf download FacebookAI/roberta-large" in told


def test_runs_replace_the_starters_only_when_asked(cli, trained, as_starters):
    shutil.copytree(trained("sarcasm"), "runs/mine")
    for task in ("sarcasm", "emotion"):
        run = Run(Path(shutil.copytree(trained(task), f"runs/demo-{task}")))
        run.write_record(run.record() | {"sample": True, "finished": "2999"})
    command = ["explain-and-classify", "--text", "hi"]
    result = cli(*command)
    assert set(json.loads(result.out)["models"].values()) <= set(NAMES) and "`--runs runs`" in result.err
    used = json.loads(cli(*command, "--runs", "runs").out)["models"]
    assert [used[task] for task in ("sarcasm", "humour", "emotion")] == ["runs/mine", "humour-en", "runs/demo-emotion"]
    assert ss.analyse("hi", runs="runs")[0].models == used
    assert "targets" in json.loads(result.out) and "targets" not in json.loads(cli(*command, "--targets", "none").out)
    assert "holds no finished run" in cli(*command, "--runs", "nowhere", status=2).err


def test_a_starter_is_tested_and_fine_tuned_by_name(cli, as_starters, dialogues):
    cli("test", "humour-en", "--data.root", dialogues)
    assert Path("runs/tests/humour-en/test-dialogues/metrics.json").is_file()
    told = cli("fit", "affect", "--init", "humour-en", "--data.root", dialogues, "--trainer.max_steps", "1").out
    assert "Use it: sarcasm predict runs/humour" in told
    assert Run(Path("runs/humour")).config()["init"] == "humour-en" and ss.load("runs/humour").module.task == "humour"
