import json
import random
from pathlib import Path

import pytest
from PIL import Image

import helpers
import sarcasm_suite as ss


def labels(name, values, ids=None):
    rows = [
        {"id": id, "text": "x", "labels": {"sarcasm": v}}
        for id, v in zip(ids or range(len(values)), values, strict=True)
    ]
    return helpers.write_lines(Path(name), rows)


@pytest.mark.parametrize(
    ("ids", "message"),
    [([0, 1], "1 missing: 2"), ([0, 1, 2, 2], "1 repeated: 2"), ([0, 1, 2, 9], "1 not in the gold data: 9")],
)
def test_every_id_must_be_there_once(cli, ids, message):
    assert (
        message in cli("score", labels("gold.jsonl", [0, 1, 1]), labels("p.jsonl", [1] * len(ids), ids), status=2).err
    )


def test_predictions_on_several_sets_are_scored_for_the_set_with_the_gold_ids(cli):
    ids = ["long/0", "long/1", "long/2", "a/short/1", "a/short/0"]
    both = labels("p.jsonl", [1, 1, 1, 1, 0], ids)
    short = cli("score", labels("short.jsonl", [0, 1]), both, "--json")
    assert json.loads(short.out)["sarcasm_accuracy"] == 100
    assert "a/short/" in short.err
    assert json.loads(cli("score", labels("long.jsonl", [0, 0, 0]), both, "--json").out)["sarcasm_accuracy"] == 0
    assert "4 missing" in cli("score", labels("other.jsonl", [0, 1, 0, 1]), both, status=2).err


def test_two_sets_with_the_gold_ids_are_not_guessed_between(cli):
    both = labels("p.jsonl", [0, 1, 1, 0], ["a/0", "a/1", "b/0", "b/1"])
    assert "a/, b/ all have the gold ids" in cli("score", labels("gold.jsonl", [0, 1]), both, status=2).err


def test_a_prediction_that_lacks_its_field_is_an_error_and_gold_is_never_scored(cli):
    gold = labels("gold.jsonl", [0, 1])
    for second, message in (({"id": 1}, "1 other don't"), ({"id": 1, "error": "bad"}, "skipped with an error")):
        helpers.write_lines(Path("p.jsonl"), [{"id": 0, "labels": {"sarcasm": 1}}, second])
        assert message in cli("score", gold, "p.jsonl", status=2).err
    ss.write([each.unannotated() for each in ss.read(gold)], "p.jsonl")
    assert "Nothing can be scored" in cli("score", gold, "p.jsonl", status=2).err


def test_the_explanations_of_posts_are_scored():
    gold = [ss.Post("Lovely rain", id="1", explanation="Rain is bad")]
    ours = helpers.write_lines(Path("p.jsonl"), [{"id": 1, "explanation": "Rain is wet"}])
    scores = ss.score(gold, ours)
    assert (scores["rouge2"], scores["content_rouge1"], scores["source_accuracy"]) == (50, 50, None)


def test_predictions_need_only_an_id_and_the_field(cli, dialogues):
    Path("p.csv").write_text("ID;Explanation;Sarcasm\nd23;Ravi mocks Asha GOLD23;yes\nd21;;1\nd22;Ravi is rude;1\n")
    scores = json.loads(cli("score", dialogues, "p.csv", "--json").out)
    assert scores["rouge1"] == pytest.approx((100 + 0 + 200 / 7) / 3) and scores["sarcasm_accuracy"] == pytest.approx(
        200 / 3
    )
    english = json.loads(cli("score", dialogues, "p.csv", "--json", "--explanation", "english").out)
    assert english["rouge2"] == pytest.approx(100 / 3)


def test_intervals_are_seeded_and_as_wide_as_theory_says():
    gold, ours = labels("gold.jsonl", [1] * 400), labels("p.jsonl", [1] * 320 + [0] * 80)
    scores = ss.score(gold, ours)
    assert scores["intervals"]["sarcasm_accuracy"] == pytest.approx([80 - 3.92, 80 + 3.92], abs=0.6)
    lines = ours.read_text().splitlines()
    ours.write_text("\n".join(random.Random(0).sample(lines, len(lines))))
    assert ss.score(gold, ours) == scores != ss.score(gold, ours, seed=1)


def test_the_paired_test_finds_a_small_steady_gain_and_no_other(cli):
    gold, ours = labels("gold.jsonl", [1] * 200), labels("p.jsonl", [1] * 110 + [0] * 90)
    steady, noisy = labels("a.jsonl", [1] * 100 + [0] * 100), labels("b.jsonl", [0] * 100 + [1] * 100)
    tests = [ss.score(gold, ours, against=other)["against"]["sarcasm_accuracy"] for other in (steady, noisy, ours)]
    assert [test["difference"] for test in tests] == [5, 5, 0]
    assert tests[0]["p"] < 0.01 < 0.3 < tests[1]["p"] < tests[2]["p"] == 1
    assert "+5.00" in cli("score", gold, ours, "--against", steady).out


@pytest.fixture
def overlapping():
    rows = [
        ("train", ["A: Before this", "B: Said once"], "B A ko taana deta hai ki one", "e1", 10),
        ("test", ["C: Hi", "A: said once!"], "two", "e2", 10),
        ("test", ["A: before this"], "three", "e1", 20),
        ("test", ["A: New"], "B A ko taana deta hai ki one", "e3", 10),
        ("test", ["A: Newer"], "four", "e1", 15),
        ("test", ["A: Newest"], "five", "e1", 30),
    ]
    fields = ("split", "turns", "explanation", "group", "start")
    records = [dict(zip(fields, row, strict=True)) | {"end": row[-1] + 10, "target": "Z"} for row in rows]
    return helpers.write_lines(Path("data.jsonl"), records)


def test_check_finds_each_kind_of_overlap(cli, overlapping):
    found = json.loads(cli("data", "check", overlapping, "--json").out)
    expected = {"ids": 0, "texts": 1, "explanations": 1, "pictures": 0, "turns_in_context": 1, "clips": 1}
    assert found["overlap"] == {"test with train": expected}
    assert found["splits"]["test"]["with_explanation"] == 5 and found["oddities"]["dialogues with no context"] == 4
    assert "turns in context" in cli("data", "check", overlapping).out


def test_check_finds_identical_pictures_and_lists_broken_records(cli):
    for name in "ab":
        Image.new("RGB", (4, 4)).save(f"{name}.png")
    rows = [
        {"id": 1, "split": split, "text": name, "image": f"{name}.png"}
        for split, name in (("train", "a"), ("val", "b"), ("test", "c"))
    ]
    found = json.loads(cli("data", "check", helpers.write_lines(Path("p.jsonl"), rows), "--json", status=2).out)
    assert found["overlap"]["val with train"].items() >= {"ids": 1, "pictures": 1, "texts": 0}.items()
    assert [each["where"] for each in found["broken"]] == ["p.jsonl, line 3"]


def test_dialogue_baselines_and_the_subset_that_overlaps_nothing(cli, overlapping):
    template = helpers.read_lines(cli("baseline", "template", overlapping).out)
    assert [row["explanation"] for row in template[:2]] == ["A C ko taana deta hai ki", "A Z ko taana deta hai ki"]
    cli("baseline", "nearest", overlapping, "--out", "nearest.jsonl")
    scores = ss.score(overlapping, "nearest.jsonl")
    assert scores["rouge1"] == 20 and scores["subsets"]["no_overlap"].items() >= {"count": 1, "rouge1": 0}.items()
    assert scores["subsets"]["no_clip_overlap"]["count"] == 4


def test_nearest_takes_the_closest_dialogue(cli):
    rows = [("train", "red bus", "one"), ("train", "green tea", "two"), ("test", "some tea", "x")]
    data = helpers.write_lines(Path("d.jsonl"), [{"split": s, "turns": [t], "explanation": e} for s, t, e in rows])
    assert json.loads(cli("baseline", "nearest", data).out)["explanation"] == "two"


def test_post_and_label_baselines(cli, posts):
    def scored(name, data):
        cli("baseline", name, data, "--split", "val", "--out", "p.jsonl")
        return ss.score(data, "p.jsonl", split="val")

    assert scored("no-target", posts).items() >= {"exact_match": 40, "f1": 0}.items()
    assert scored("fixed-box", posts)["ap50"] > 70
    rows = [
        {"split": "train" if n < 30 else "val", "turns": [f"{'AAB'[n % 3]}: x"], "sarcasm": n % 3 == 2}
        for n in range(36)
    ]
    data = helpers.write_lines(Path("d.jsonl"), rows)
    assert scored("majority", data)["sarcasm_accuracy"] == pytest.approx(200 / 3)
    assert scored("speaker-length", data)["sarcasm_accuracy"] == 100
