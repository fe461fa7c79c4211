"""Counts, overlaps and reference scores of the published files."""

import json
from collections import Counter
from dataclasses import replace

import pytest

import sarcasm_suite as ss
from sarcasm_suite.data.affect_set import build_sarcasm_set
from sarcasm_suite.data.pictures import picture_size

pytestmark = pytest.mark.real


def rounded(scores, names):
    return [round(scores[name], 2) for name in names.split()]


@pytest.mark.parametrize("name", ["wits", "msti", "mustard"])
def test_the_pinned_checksums_are_those_of_the_published_files(cli, real_data, name):
    cli("data", "fetch", name, "--mirror", real_data(name))
    assert len(ss.read(f"data/{name}")) == {"wits": 2240, "msti": 5015, "mustard": 690}[name]


def test_wits_overlaps_and_oddities(cli, real_data):
    found = json.loads(cli("data", "check", real_data("wits"), "--json").out)
    assert [split["records"] for split in found["splits"].values()] == [1792, 224, 224]
    assert (
        found["overlap"]["test with train"].items()
        >= {"clips": 107, "turns_in_context": 58, "explanations": 33}.items()
    )
    assert found["overlap"]["val with train"]["clips"] == 99
    assert list(found["oddities"].values()) == [100, 4, 1163]


def test_msti_overlaps_and_oddities(cli, real_data):
    found = json.loads(cli("data", "check", real_data("msti"), "--json").out)
    counts = [(split["records"], split["targets"], split["boxes"]) for split in found["splits"].values()]
    assert counts == [(3546, 2501 + 14, 2172), (727, 543 + 1, 543), (742, 573 + 7, 525)]
    assert found["overlap"]["test with val"]["ids"] == 32 and found["overlap"]["test with train"]["texts"] == 12
    assert sorted(found["repairs"].values()) == [1, 22] and not found["broken"]


def test_the_template_s_scores(cli, real_data):
    cli("baseline", "template", real_data("wits"), "--out", "p.jsonl")
    scores, bleu = ss.score(real_data("wits"), "p.jsonl"), "bleu1 bleu2 bleu3 bleu4"
    assert rounded(scores, "rouge1 rouge2 rougeL sacrebleu") == [38.84, 11.42, 35.85, 4.91]
    assert rounded(scores, bleu) == [24.32, 8.16, 3.37, 1.41]
    assert rounded(scores["published"], bleu) == [27.99, 9.59, 3.88, 1.70]
    assert scores["source_accuracy"] > 91.07 and scores["target_accuracy"] > 56.69


def test_no_target_s_scores(cli, real_data):
    cli("baseline", "no-target", real_data("msti"), "--out", "p.jsonl")
    assert rounded(ss.score(real_data("msti"), "p.jsonl"), "exact_match f1") == [28.98, 0]


def test_a_fixed_box_s_ap50(real_data):
    gold, shares = ss.read(real_data("msti-pictures"), "test"), (0.176, 0.143, 0.935, 0.973)
    boxes = [
        tuple(share * side for share, side in zip(shares, picture_size(post.image) * 2, strict=True)) for post in gold
    ]
    ours = [replace(post.unannotated(), boxes=[ss.Box(box, 1.0)]) for post, box in zip(gold, boxes, strict=True)]
    assert rounded(ss.score(gold, ours[::-1]), "ap50") == [3.26]


def test_masac(real_data):
    assert Counter(each.split for each in ss.read(real_data("masac"))) == {"train": 8506, "val": 1354}
    humour = ss.read(real_data("masac/humour_draft.csv"))
    assert (len(humour), sum(each.labels["humour"] for each in humour)) == (2295, 1143)


def test_the_number_of_turns_says_nothing_in_the_built_set(real_data):
    built = build_sarcasm_set(ss.read(real_data("wits")))
    shapes = [Counter((r.split, len(r.turns)) for r in built if r.labels["sarcasm"] == label) for label in (0, 1)]
    assert shapes[0] == shapes[1] and len(built) > 4000
