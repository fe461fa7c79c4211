"""The starters as they are stored, and how they are chosen."""

import json
import shutil
from pathlib import Path

import helpers
import sarcasm_suite as ss
from sarcasm_suite import starters
from sarcasm_suite.storage.runs import Run

NAMES = list(starters.STARTERS.values())


def test_they_are_small_and_name_no_folder():
    files = [path for name in NAMES for path in (starters.FOLDER / name).iterdir()]
    sizes = [path.stat().st_size for path in files]
    assert len(files) == 3 * len(NAMES) and sum(sizes) <= 30e6 and max(sizes) <= 10e6
    assert not any('"/' in path.read_text(encoding="utf-8") for path in files if path.suffix == ".json")


def test_models_lists_them_with_the_scores_that_were_measured(cli):
    for model in json.loads(cli("models", "--json").out):
        assert model["base"] in helpers.HUB_MODELS and all(row["terms"] for row in model["data"])
        measured = json.loads((helpers.ROOT / "benchmarks/results" / model["name"] / "metrics.json").read_text())
        for row in model["scores"]:
            (own,) = (each for name, each in measured["sets"].items() if f"`{name}`" in row["test set"])
            assert row["ours"] in {f"{value:.1f}" for value in own.values() if isinstance(value, float)}
    assert all(name in cli("models").out for name in NAMES)


def test_offline_the_error_says_what_to_fetch(cli):
    told = cli("explain-and-classify", "--text", "hi", status=2).err
    assert "Downloading FacebookAI/roberta-large (1.4 GB)" in told and "hf download facebook/bart-large-cnn" in told


def test_a_real_run_comes_before_the_starter_and_that_before_a_sample_run(cli, trained, as_starters):
    shutil.copytree(trained("sarcasm"), "runs/mine")
    for task in ("humour", "emotion"):
        run = Run(Path(shutil.copytree(trained(task), f"runs/demo-{task}")))
        run.write_record(run.record() | {"sample": True})
    shutil.rmtree(as_starters / "emotion-en")
    shutil.copytree(Path(starters.__file__).with_name("emotion-en"), as_starters / "emotion-en")  # its base isn't here
    result = cli("explain-and-classify", "--text", "hi")
    used = "explain-en for explanations, targets-en for targets, runs/mine for sarcasm, humour-en for humour"
    assert f"Using {used}, runs/demo-emotion for emotion." in result.err and "Passing over a starter" in result.err
    assert "targets" in json.loads(result.out)
    assert "targets" not in json.loads(cli("explain-and-classify", "--text", "hi", "--targets", "none").out)


def test_a_starter_is_tested_and_fine_tuned_by_name(cli, as_starters, dialogues):
    cli("test", "humour-en", "--data.root", dialogues)
    assert Path("runs/tests/humour-en/test-dialogues/metrics.json").is_file()
    cli("fit", "affect", "--init", "humour-en", "--data.root", dialogues, "--trainer.max_steps", "1")
    assert Run(Path("runs/humour")).config()["init"] == "humour-en" and ss.load("runs/humour").module.task == "humour"
