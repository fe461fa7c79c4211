"""Themes, with vectors that the test chooses, and then through the command with a tiny encoder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import helpers
import sarcasm_suite as ss
from page_helpers import topic_vectors
from sarcasm_suite.pipeline import themes
from sarcasm_suite.records.language_notes import language_note


def sarcastic(text, **answers):
    return ss.Post(text, labels={"sarcasm": 1}, **answers)


def themes_of(results):
    return [each.theme for each in themes.with_themes(results, topic_vectors)]


def test_rows_are_grouped_by_their_explanations_and_targets():
    results = [
        *(sarcastic("Great app", explanation=f"The writer is annoyed at the battery life {end}") for end in "abc"),
        *(sarcastic("Oh, delivery", targets=[ss.Span(4, 12, "delivery")], explanation="It is bad.") for _ in range(3)),
        sarcastic("Great app"),  # two rows are too few
        sarcastic("Lovely app"),
        sarcastic("Oh, it is great"),
        ss.Post("The battery life is long", labels={"sarcasm": 0}, theme="Of an earlier run"),
    ]
    assert themes_of(results) == [*["Battery life"] * 3, *["Delivery"] * 3, None, None, None, None]
    assert themes_of(results[:2]) == [None, None] and themes_of([]) == []


def test_a_row_in_another_language_has_a_theme_only_by_its_explanation():
    foreign = {"text": "Otra vez sin battery", "analysis_note": language_note("sarcasm-en", ["en"])}
    assert themes_of([sarcastic(**foreign)] * 3) == [None] * 3
    assert themes_of([sarcastic(**foreign, explanation="The battery is dead.")] * 3)[0].startswith("Battery")


def test_rows_past_those_that_are_clustered_join_the_theme_that_they_fit(monkeypatch):
    monkeypatch.setattr(themes, "_MOST_CLUSTERED", 20)
    results = [sarcastic(text) for text in ["Great battery", "Great delivery"] * 30 + ["Lovely queue", "Nice rain"]]
    assert themes_of(results) == ["Battery", "Delivery"] * 30 + [None, None]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_command_and_python_give_the_same_column(cli, judge, backbones, suffix):
    shutil.copytree(backbones["roberta"], themes.ENCODER)  # a folder wins over the hub's name
    table = pd.DataFrame({"text": ["red 1", "green 2", "red 1", "red 1"], "theme": "dark"})
    table.to_csv("in.csv", index=False)
    cli("explain-and-classify", "in.csv", "--classifier", judge, "--themes", "--out", f"out.{suffix}")
    stored = ss.read(f"out.{suffix}")
    assert [each.theme for each in stored] == ["Red", None, "Red", "Red"] and stored[0].extra["input_theme"] == "dark"
    frame = ss.analyse(table, classifiers=[judge], explainer=None, targets=None, themes=True).to_dataframe()
    assert frame["theme"].fillna("").tolist() == ["Red", "", "Red", "Red"]
    assert "doesn't go with --text" in cli("explain-and-classify", "--text", "a", "--themes", status=2).err


def test_a_data_set_s_own_theme_stays_its_own(cli):
    helpers.write_lines(Path("in.jsonl"), [{"text": "a", "theme": "dark"}])
    (record,) = ss.read("in.jsonl")
    assert (record.theme, record.unannotated().extra["theme"]) == (None, "dark")
    assert json.loads(cli("data", "convert", "in.jsonl").out)["theme"] == "dark"
