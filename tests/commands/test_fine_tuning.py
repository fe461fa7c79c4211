"""Fine-tuning on reviewed results."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from sarcasm_suite.storage.runs import Run


def guessed(cli, judge):
    pd.DataFrame({"text": [f"{['green', 'red'][n % 2]} {n}" for n in range(60)]}).to_csv("in.csv", index=False)
    cli("explain-and-classify", "in.csv", "--classifier", judge, "--out", "results.csv")
    return pd.read_csv("results.csv")


def test_guesses_are_refused_and_only_reviewed_rows_are_learnt(cli, judge):
    table, fit = guessed(cli, judge), ["fit", "affect", "--init", judge, "--data.root", "results.csv"]
    assert "only a model's unreviewed guesses" in cli(*fit, status=2).err
    assert "unreviewed guesses" in cli("test", judge, "--data.root", "results.csv", status=2).err
    table.assign(reviewed=["Yes"] * 20 + [""] * 40).to_csv("results.csv", index=False)
    told = cli(*fit, "--trainer.max_steps", "1", "--out", "new").err
    assert "Using the 20 reviewed records" in told and "unreviewed guesses" not in told
    assert Run(Path("new")).record()["records"] == {"train": 18, "val": 2}
    assert "2 records: 100.00 before, 100.00 after. So few" in told or "2 records: 50.00 before, 50.00 after" in told


def test_a_model_isn_t_tested_against_its_own_guesses(cli, judge):
    truth = pd.DataFrame({"text": [f"{['green', 'red'][n % 2]} {n}" for n in range(8)], "sarcasm": 1})
    truth.assign(reviewed="y").to_csv("in.csv", index=False)
    cli("predict", judge, "in.csv", "--out", "results.csv")
    cli("test", judge, "--data.root", "results.csv", "--out", "scores")
    assert json.loads(Path("scores/metrics.json").read_text())["sarcasm_accuracy"] == 50


def test_a_cell_too_long_for_xlsx_is_refused_before_any_prediction(cli, judge, monkeypatch):
    monkeypatch.setattr("sarcasm_suite.core.Predictor.predict_window", lambda *_: pytest.fail("a model ran"))
    pd.DataFrame({"text": ["red", "green"], "notes": ["", "😀" * 16_384]}).to_csv("in.csv", index=False)
    Path("in.txt").write_text(f"Al: {'red ' * 9000}\nBo: green\nAl: red\n")
    told = cli("predict", judge, "in.csv", "--out", "r.xlsx", status=2).err
    assert "Record 2 has more text in 'notes'" in told
    command = ["explain-and-classify", "in.txt", "--classifier", judge, "--turns", "each", "--out", "r.xlsx"]
    assert "Record 1 has more text in 'text'" in cli(*command, status=2).err


def test_with_validation_switched_off_the_start_isn_t_scored(cli, judge, monkeypatch):
    guessed(cli, judge).assign(reviewed="yes").to_csv("results.csv", index=False)
    monkeypatch.setattr("sarcasm_suite.core.Predictor.predict_window", lambda *_: pytest.fail("a model predicted"))
    one_step = ["--trainer.max_steps", "1", "--trainer.limit_val_batches", "0"]
    cli("fit", "affect", "--init", judge, "--data.root", "results.csv", *one_step, "--out", "new")
    assert Run(Path("new")).finished() and "start" not in Run(Path("new")).record()


def test_a_run_that_is_worse_than_its_start_isn_t_the_default(cli, judge, as_starters):
    shutil.copytree(judge, "runs/old")
    rows = [{"text": f"{['green', 'red'][n % 2]} {n}", "sarcasm": int(n % 3 == 0)} for n in range(60)]
    sound = [{"text": f"{['green', 'red'][n % 2]} {n}", "sarcasm": n % 2, "split": "val"} for n in range(60, 80)]
    pd.DataFrame([row | {"split": "train"} for row in rows] + sound).to_csv("bad.csv", index=False)
    told = cli("fit", "affect", "--init", "runs/old", "--data.root", "bad.csv", "--model.pretrained_lr", "0.3").err
    record = json.loads(Path("runs/sarcasm/run.json").read_text())
    assert "100.00 before" in told and "worse than" in told and record["worse_than_start"]
    assert "runs/old for sarcasm" in cli("explain-and-classify", "--text", "red", "--runs", "runs").err
