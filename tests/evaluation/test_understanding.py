"""Scores that look past names and stock phrases, the lookup, and people's ratings."""

import csv
import json
from pathlib import Path

import pytest
from nltk.metrics import AnnotationTask, interval_distance
from torchmetrics.functional.text import bert_score

import helpers
import sarcasm_suite as ss
from sarcasm_suite.evaluation import ratings
from sarcasm_suite.evaluation.baselines import lookup
from sarcasm_suite.metrics import BERTScore


def said(explanation, text="Wah", speaker="MAYA", **fields):
    return ss.Dialogue([("INDRAVARDHAN", "Hi"), (speaker, text)], explanation=explanation, **{"id": "1"} | fields)


def test_names_and_stock_phrases_earn_no_content_rouge():
    gold = [said("Maya Indravadhan ko taunt maarti hai ki khaana jal gaya")]
    empty, right = (
        ss.score(gold, [said(text)]) for text in ("Maya Indravardhan ko taunt maarti hai", "khaana jal gaya")
    )
    assert empty["rouge1"] > right["rouge1"] and (empty["content_rouge1"], right["content_rouge2"]) == (0, 100)


def test_bertscore_is_that_of_torchmetrics(backbones):
    class Tiny(BERTScore):
        MODEL, LAYER = backbones["roberta"], 1

    ours, theirs = "the red train is late", "Asha dislikes a green train"
    scores = ss.score([said(theirs)], [said(ours)], metrics=[Tiny])
    expected = bert_score([ours], [theirs], Tiny.MODEL, num_layers=1, max_length=64)
    assert scores["bertscore"] == pytest.approx(100 * float(expected["f1"]), abs=2)
    assert ss.score([said(theirs)], [said(theirs)], metrics=[Tiny])["bertscore"] == pytest.approx(100, abs=1e-3)
    assert ss.score([said(theirs)], [said("")], metrics=[Tiny])["bertscore"] == 0


def test_lookup_takes_a_close_dialogue_of_the_same_speaker_or_else_the_template():
    train = [said(f"Maya Indu ko taunt {n}", f"aaj khaana bana {n}" if n else "kavita sunao beta ab") for n in range(3)]
    asked = [
        said(None, "kavita sunao beta"),
        said(None, "kavita sunao beta", "SAHIL"),
        ss.Dialogue([("Al", "x"), ("ROSESH", "y z")]),
    ]
    found = [each.explanation for each in lookup(train, asked)]
    assert found[0] == "Maya Indu ko taunt 0" and found[1].startswith("Sahil Indravardhan ko taunt")
    assert found[2].startswith("Rosesh Al ko taunt")


def test_alpha_is_krippendorff_s():
    items = [[1, 2, 2], [4, 4, 5], [3, 1], [5], [2, 3, 2]]
    task = AnnotationTask([(r, n, v) for n, own in enumerate(items) for r, v in enumerate(own)], interval_distance)
    assert ratings.alpha(items) == pytest.approx(task.alpha()) and ratings.alpha([[1], [2]]) is None


def test_sheets_are_blind_and_their_ratings_find_their_systems(cli, dialogues):
    for name, word in (("first", "=good"), ("second", "bad")):
        helpers.write_lines(Path(f"{name}.jsonl"), [{"id": f"d{n}", "explanation": word} for n in range(16)])
    make = [
        "rate",
        "make",
        dialogues,
        "first.jsonl",
        "second.jsonl",
        "--split",
        "train",
        "--size",
        "6",
        "--raters",
        "2",
    ]
    cli(*make, "--format", "csv")
    assert "has a rating yet" in cli("rate", "score", "ratings", status=2).err
    orders = []
    for sheet in Path("ratings/sheets").glob("*.csv"):
        text = sheet.read_text(encoding="utf-8-sig")
        rows = list(csv.DictReader(text.splitlines(keepends=True)))
        assert len(rows) == 12 and not any(word in text for word in ("first", "second", "GOLD", '"=good'))
        orders.append([row["id"] for row in rows])
        with sheet.open("w", newline="") as file:
            writer = csv.writer(file, delimiter=";")
            writer.writerow(["ID", "Coherence", "On topic", "Capturing sarcasm"])
            writer.writerows([row["id"], 5 if "good" in row["explanation"] else 2, 3, ""] for row in rows)
    found = json.loads(cli("rate", "score", "ratings", "--json").out)
    assert orders[0] != orders[1] and (found["raters"], found["blank"]) == (2, 24)
    assert [own["coherence"]["mean"] for own in found["systems"].values()] == [5, 2]
    assert list(found["agreement"].values()) == [1, None, None] and "5.00" in cli("rate", "score", "ratings").out
    sheet.write_text(sheet.read_text().replace(";3;", ";7;"))
    assert "line 2: on topic is from 1 to 5" in cli("rate", "score", "ratings", status=2).err
    assert "isn't an empty folder" in cli(*make, status=2).err
