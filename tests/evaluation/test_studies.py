import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import sarcasm_suite as ss
from sarcasm_suite.evaluation import intervals
from sarcasm_suite.training.config import recipes


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 5)


def table(folder="out"):
    with Path(folder, "table.csv").open() as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", sorted(recipes("studies").keys() - {"mustard"}))
def test_every_shipped_study_runs(cli, tiny, trained, dialogues, name, grammar):
    plan = yaml.safe_load(recipes("studies")[name].read_text())
    flags = tiny(plan["kind"], model__modalities=None, trainer__limit_train_batches=1, checkpoint_minutes="null")
    if plan["kind"] == "msti":  # the paper's recipe leaves the width to the encoder
        flags = tiny("msti", model__width=None, trainer__limit_train_batches=1, checkpoint_minutes="null")
    if plan["kind"] == "moses" and not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    for each in plan.get("inputs", ()):
        flags += ["--input", f"{each}={trained('moses') if each in ('maf', 'moses') else dialogues}"]
    cli("study", name, *flags, "--seeds", "0", "--out", "out")
    rows = table()
    assert list(rows) == [row["name"] for row in plan["rows"]]
    assert all(row["seeds"] == "1" and not row["note"] for row in rows.values())
    assert all(any(row[f"{score} mean"] for score in plan["scores"]) for row in rows.values())


def test_a_study_marks_survives_and_skips(cli, tiny, dialogues):
    rows = [
        {"name": "=50% <b>_&|", "config": {"model": {"modalities": []}}, "published": {"rouge1": 36.88}},
        {"name": "bad", "config": {"model": {"fusion_layer": 9, "modalities": ["audio"]}}},
        {"name": "video", "config": {"model": {"modalities": ["video"], "require": ["video"]}}},
        {"name": "waits", "config": {"init": "$other"}},
    ]
    Path("s.yaml").write_text(yaml.dump({"kind": "moses", "scores": ["rouge1"], "seeds": [0, 1], "rows": rows}))
    data = shutil.copytree(dialogues.parent, "data") / Path(dialogues.name)
    data.write_text(data.read_text().replace('"video"', '"other"'))
    command = [
        "study",
        "s.yaml",
        "--out",
        "out",
        *tiny("moses", data__root=data, model__modalities=None, model__fusion_layer=None),
    ]
    cli(*command, status=1)
    first, bad, video, waits = table().values()
    assert (
        first["name"] == "'=50% <b>_&|"
        and first["seeds"] == "2"
        and first["rouge1 sd"]
        and first["rouge1 published"] == "36.88"
    )
    assert bad["note"].startswith("failed") and video["note"].startswith("not run: requires video")
    assert waits["note"] == "not run: needs --input other=PATH" and not video["rouge1 mean"]
    assert r"=50\% $<$b$>$\_\&$|$ & " in Path("out/table.tex").read_text()
    assert r"| =50% \<b\>_\&\| | " in Path("out/table.md").read_text()
    assert "Epoch" not in cli(*command, status=1).err
    assert "trained with another --model.lr" in cli(*command, "--model.lr", "0.5", status=2).err


def test_a_grid_is_written_out_as_rows_beside_a_baseline(cli, tiny):
    rows = [{"name": "ours", "grid": {"model.context_turns": [0, 1]}}, {"name": "simple", "baseline": "majority"}]
    plan = {"kind": "affect", "scores": ["accuracy"], "grid": {"model": {"lr": [0.1, 0.2]}}, "rows": rows}
    Path("s.yaml").write_text(yaml.dump(plan))
    cli("study", "s.yaml", "--out", "out", *tiny("affect", trainer__limit_train_batches=1))
    assert list(table()) == [*(f"ours, lr {lr}, context_turns {n}" for lr in (0.1, 0.2) for n in (0, 1)), "simple"]
    model = yaml.safe_load(Path("out/ours-lr-0-2-context_turns-0/seed-0/config.yaml").read_text())["model"]
    assert (model["lr"], model["context_turns"]) == (0.2, 0)
    assert float(table()["simple"]["accuracy mean"]) == pytest.approx(100 / 3)
    Path("s.yaml").write_text(yaml.dump(plan | {"grid": {"model.lr": 0.1}}))
    assert "a list of values" in cli("study", "s.yaml", status=2).err


def test_mustard_s_protocols_average_their_folds_and_gather_their_predictions(cli, tiny, dialogues):
    folder = shutil.copytree(dialogues.parent, "mustard")
    records = [replace(each, split=None, group="FRIENDS" if n < 6 else "BBT") for n, each in enumerate(ss.read(folder))]
    ss.write(records, Path(folder, dialogues.name))
    flags = tiny("affect", data__root=None, trainer__limit_train_batches=1, model__fusion_layer=0, model__freeze_text=0)
    command = ["study", "mustard", "--input", "data=mustard", *flags, "--out", "out"]
    cli(*command)
    assert "needs the published folds" in table()["five folds: text"]["note"]
    Path("mustard-folds.json").write_text(json.dumps([[each.id for each in own] for own in (records[:9], records[9:])]))
    cli(*command)
    rows = table()
    assert len(rows) == 12 and all(row["seeds"] == "1" and not row["note"] for row in rows.values())
    folds = [json.loads(path.read_text()) for path in Path("out/five-folds-text").glob("*/fold-*/test/metrics.json")]
    assert float(rows["five folds: text"]["auc mean"]) == pytest.approx(sum(each["sarcasm_auc"] for each in folds) / 2)
    for protocol, count in (("five-folds", 24), ("speaker-independent", 6), ("with-clips", 16)):
        assert (
            ss.score(f"out/data/{protocol}/gold.jsonl", f"out/{protocol}-text/seed-0/predictions.jsonl")["count"]
            == count
        )
