"""Counts, overlaps and reference scores of the published files."""

import json
from collections import Counter
from dataclasses import replace

import pytest

import sarcasm_suite as ss
from sarcasm_suite.data.affect_set import build_sarcasm_set
from sarcasm_suite.datasets import DATA_SETS
from sarcasm_suite.io.pictures import picture_size

pytestmark = pytest.mark.real


def rounded(scores, names):
    return [round(scores[name], 2) for name in names.split()]


SIZES = {
    "wits": {"train": 1792, "val": 224, "test": 224},
    "msti": {"train": 3546, "val": 727, "test": 742},
    "mustard": {None: 690},
    "masac": {"train": 8506, "val": 1354, "test": 1580},
    "isarcasm": {"train": 3468, "test": 1400},
    "figlang": {"train": 4400 + 5000, "test": 1800 + 1800},
    "replies": {None: 704 + 489},
    "sarcasm-v2": {None: 9386},
    "mmsd2": {"train": 19816, "val": 2410, "test": 2409},
    "tweeteval-irony": {"train": 2862, "val": 955, "test": 784},
    "more": {"train": 2983, "val": 175, "test": 352},
    "more-plus": {"train": 2983, "val": 175, "test": 352},
    "flute": {"train": 3266, "test": 750},
    "sign": {"train": 2292, "val": 270, "test": 265},
    "meld": {"train": 9989, "val": 1109, "test": 2610},
    "laughs": {None: 27619},
}


@pytest.mark.parametrize("name", DATA_SETS)
def test_the_pinned_checksums_are_those_of_the_published_files(cli, real_data, name):
    official = name == "masac" and (real_data("") / "masac-official").is_dir()
    cli("data", "fetch", name, "--mirror", real_data("masac-official" if official else name))
    assert Counter(each.split for each in ss.read(f"data/{name}")) == SIZES[name]


def test_isarcasm_s_labels_and_rephrasings(real_data):
    posts = ss.read(real_data("isarcasm"))
    assert Counter(each.split for each in posts if each.labels["sarcasm"]) == {"train": 867, "test": 200}
    assert Counter(each.split for each in posts if "rephrase" in each.extra) == {"train": 867, "test": 91}


def test_the_replies_that_raters_agree_on(real_data):
    labelled = Counter(each.extra["source"] for each in ss.read(real_data("replies")) if each.labels)
    assert labelled == {"csc": 494, "multipico": 447}


def test_sign_keeps_every_reading(real_data):
    assert sum(len(each.extra["readings"]) for each in ss.read(real_data("sign"))) == 12000 + 1500 + 1470


def test_flute_s_shared_premises(real_data):
    trained = {each.group for each in ss.read(real_data("flute"), "train")}
    assert sum(each.group in trained for each in ss.read(real_data("flute"), "test")) == 494


def test_laughs_are_labels_and_never_text(real_data):
    dialogues = ss.read(real_data("laughs"))
    assert len({each.group for each in dialogues}) == 96
    assert sum(each.labels["humour"] for each in dialogues) == 10768
    assert not any("**LOL**" in each.transcript for each in dialogues)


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
    sizes = Counter(each.split for each in ss.read(real_data("masac")))
    assert (sizes["train"], sizes["val"]) == (8506, 1354)
    humour = ss.read(real_data("masac/humour_draft.csv"))
    assert (len(humour), sum(each.labels["humour"] for each in humour)) == (2295, 1143)


def test_the_number_of_turns_says_nothing_in_the_built_set(real_data):
    built = build_sarcasm_set(ss.read(real_data("wits")))
    shapes = [Counter((r.split, len(r.turns)) for r in built if r.labels["sarcasm"] == label) for label in (0, 1)]
    assert shapes[0] == shapes[1] and len(built) > 4000
