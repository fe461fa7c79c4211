"""What version 1 stored opens whole and predicts as it did. Neither these tests nor the fixtures may change."""

import json
import shutil
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.pipeline import with_hints

RUNS = {"moses": "dialogues", "media": "media", "msti": "posts", "emotion": "dialogues", "sarcasm": "dialogues"}


@pytest.fixture(autouse=True)
def stored(in_empty_folder, monkeypatch):
    shutil.copytree(helpers.ROOT / "tests/fixtures/v1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("SARCASM_CACHE", str(Path("cache").absolute()))


def assert_holds(found, expected):
    """A later release may add fields, and floats may differ in their last digits between machines."""
    if isinstance(expected, dict):
        assert found.keys() >= expected.keys()
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected, rel=1e-3, abs=3e-4) if isinstance(expected, float) else expected)


def assert_as_stored(name):
    assert_holds(helpers.read_lines(Path("outputs/new.jsonl")), helpers.read_lines(Path(f"outputs/{name}.jsonl")))


def details(run):
    """A classifier has none, and now refuses the option: see CHANGELOG.md."""
    return [] if run in ("sarcasm", "emotion") else ["--details"]


def cached():
    return {path: path.read_bytes() for path in Path("cache").rglob("*") if path.is_file()}


@pytest.mark.parametrize("run", RUNS)
def test_a_run_predicts_as_it_did_and_so_does_a_copy_saved_again(cli, run):
    before = cached()
    cli("predict", f"runs/{run}", f"data/{RUNS[run]}.jsonl", *details(run), "--out", "outputs/new.jsonl")
    assert_as_stored(run)
    assert cached() == before
    ss.load(f"runs/{run}/model").save("again")
    cli("predict", "again", f"data/{RUNS[run]}.jsonl", *details(run), "--out", "outputs/new.jsonl")
    assert_as_stored(run)


@pytest.mark.parametrize(("run", "name"), [("moses", "checkpoint"), ("emotion", "emotion-checkpoint")])
def test_a_checkpoint_predicts_as_it_did_and_resumes(cli, run, name):
    cli("predict", f"runs/{run}/last.ckpt", "data/dialogues.jsonl", *details(run), "--out", "outputs/new.jsonl")
    assert_as_stored(name)
    kind = "moses" if run == "moses" else "affect"
    told = cli("fit", kind, "--out", f"runs/{run}", "--resume", "--trainer.max_epochs", "4").err
    assert "Epoch 4:" in told and "Epoch 3:" not in told


@pytest.mark.parametrize(("kind", "run"), [("moses", "moses"), ("msti", "msti"), ("affect", "emotion")])
def test_a_run_can_be_fine_tuned(cli, kind, run):
    flags = ["--data.root", f"data/{RUNS[run]}.jsonl", "--trainer.max_epochs", "1", "--trainer.precision", "32"]
    assert "These parts" not in cli("fit", kind, "--init", f"runs/{run}", *flags, "--out", "new").err


def test_a_run_scores_as_it_did(cli):
    before = json.loads(Path("runs/emotion/test/metrics.json").read_text())
    assert_holds(json.loads(cli("test", "runs/emotion", "--json").out), before)


def test_an_explainer_and_its_classifier_still_belong_together(cli):
    models = ["--explainer", "runs/moses", "--classifier", "runs/sarcasm", "--explain", "all"]  # see CHANGELOG.md
    told = cli("explain-and-classify", "data/dialogues.jsonl", *models, "--out", "outputs/new.jsonl").err
    assert_as_stored("both")
    assert "another explainer" not in told


def test_the_explanation_cache_is_read():
    for path in Path("cache/explanations-v1").glob("*/*/*"):
        path.write_text('"from the cache"')
    hinted = with_hints(ss.load("runs/moses"), ss.read("data/dialogues.jsonl"))
    assert {each.hint for each in hinted} == {"from the cache"}


def test_the_feature_cache_is_read(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no espeak-ng
    written = {path: path.stat().st_mtime_ns for path in cached()}
    cli("predict", "runs/media", "data/media.jsonl", "--details", "--out", "outputs/new.jsonl")
    assert_as_stored("media")
    assert {path: path.stat().st_mtime_ns for path in cached()} == written
    assert {path.name.split("-")[0] for path in Path("cache/features").iterdir()} == {"pronunciation", "audio", "video"}


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "xlsx"])
@pytest.mark.parametrize("name", ["both", "msti"])
def test_records_open_whole(cli, name, suffix):
    cli("data", "convert", f"outputs/{name}.{suffix}", "--out", "outputs/new.jsonl")
    expected = helpers.read_lines(Path(f"outputs/{name}-from-{suffix}.jsonl"))
    for row in expected:  # that release left these two as the text of their cells
        for field in row.keys() & {"attention", "explanation_applies"}:
            if isinstance(row[field], str):
                row[field] = json.loads(row[field].lower()) if row[field] else None
            if row[field] is None:
                del row[field]
    assert_holds(helpers.read_lines(Path("outputs/new.jsonl")), expected)
