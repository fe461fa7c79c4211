"""What release 0.1.0 stored opens whole and predicts as it did. Neither these tests nor the fixtures may change."""

import json
import shutil
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss

TABLES = [f"outputs/reviews.{suffix}" for suffix in ("jsonl", "json", "csv", "tsv", "xlsx", "parquet")]
TABLES += ["outputs/chats.csv", "sarcasm-tables/reviews.parquet"]


@pytest.fixture(autouse=True)
def stored(in_empty_folder):
    shutil.copytree(helpers.ROOT / "tests/fixtures/v2", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("run", ["sarcasm", "moses"])
def test_an_adapter_predicts_as_it_did(cli, run):
    found = helpers.read_lines(cli("predict", f"runs/{run}", "data/dialogues.jsonl", "--split", "test").out)
    helpers.assert_holds(found, helpers.read_lines(Path(f"outputs/{run}.jsonl")))


@pytest.mark.parametrize("table", TABLES)
def test_results_open_whole(cli, table):
    found = helpers.read_lines(cli("data", "convert", table).out)
    expected = helpers.read_lines(Path("as-read", f"{table.replace('/', '-')}.jsonl"))
    for row in (*found, *expected):  # that release read a table's true and false as text
        row |= {mark: str(row[mark]).lower() for mark in ("reviewed", "explanation_applies")}
    helpers.assert_holds(found, expected)


@pytest.mark.parametrize("table", [each for each in TABLES if "reviews" in each])
def test_only_reviewed_rows_are_learnt_from(table):
    learnt = ss.DialogueDataModule(table).read()
    assert [(each.transcript, each.labels) for each in learnt] == [
        ("Lovely train, late again", {"sarcasm": 1}),
        ("=Great service", {"sarcasm": 0}),
    ]


def test_rating_sheets_score_as_they_did(cli):
    expected = json.loads(Path("outputs/ratings.json").read_text())
    helpers.assert_holds(json.loads(cli("rate", "score", "ratings", "--json").out), expected)
