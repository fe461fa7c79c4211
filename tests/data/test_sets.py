"""Downloads, splits, batches, the built sarcasm set and the sample."""

import hashlib
import random
import statistics
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import helpers
import sarcasm_suite as ss
from sarcasm_suite.data import sample
from sarcasm_suite.data.affect_set import build_sarcasm_set
from sarcasm_suite.data.batching import LengthSampler
from sarcasm_suite.data.splits import make_splits
from sarcasm_suite.datasets import DATA_SETS, DataSet

CONTENT = b"x" * 5000


@pytest.fixture
def served(monkeypatch):
    """Points the data set `wits` at one file on a loopback server."""

    def point(url):
        files = {"a b/train.json": hashlib.sha256(CONTENT).hexdigest()}
        monkeypatch.setitem(DATA_SETS, "wits", DataSet(url, files, "A note on terms."))

    return point


def test_fetch_downloads_once_and_verifies_what_is_there(cli, served):
    asked = []
    with helpers.loopback(lambda path, _: asked.append(path) or (200, CONTENT)) as url:
        served(url)
        assert "A note on terms." in cli("data", "fetch", "wits").err
        cli("data", "fetch", "wits")
        cli("data", "fetch", "wits", "--mirror", "data/wits", "--out", "copy")
        assert asked == ["/a%20b/train.json"] and Path("copy/a b/train.json").read_bytes() == CONTENT
        Path("copy/a b/train.json").write_text("mine")
        assert "differs from the published file" in cli("data", "fetch", "wits", "--out", "copy", status=2).err


@pytest.mark.parametrize(
    ("reply", "message"),
    [((200, b"other"), "wrong SHA-256"), ((200, CONTENT[:99], 5000), "train.json"), ((404, b""), "Not Found")],
)
def test_a_failed_fetch_leaves_no_file(cli, served, tmp_path, reply, message):
    with helpers.loopback(lambda *_: reply) as url:
        served(url)
        assert message in cli("data", "fetch", "wits", status=2).err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@given(st.lists(st.integers(0, 12), min_size=3).filter(lambda groups: len(set(groups)) > 2), st.integers(0, 9))
def test_splits_keep_groups_together_and_none_is_empty(groups, seed):
    records, shares = (
        [ss.Post(str(n), group=str(group)) for n, group in enumerate(groups)],
        {"train": 0.8, "val": 0.1, "test": 0.1},
    )
    split = make_splits(records, shares, seed)
    assert split == make_splits(records, shares, seed) and [each.text for each in split] == [
        each.text for each in records
    ]
    assert len({(each.group, each.split) for each in split}) == len(set(groups))
    assert {each.split for each in split} == set(shares)


def test_data_split_writes_a_data_set_and_replaces_nothing(cli):
    helpers.write_lines(Path("all.jsonl"), [{"text": str(n), "group": str(n // 5)} for n in range(100)])
    cli("data", "split", "all.jsonl", "--out", "set", "--val", "0.2")
    assert Counter(each.split for each in ss.read("set")) == {"train": 70, "val": 20, "test": 10}
    assert "already has splits" in cli("data", "split", "set", "--out", "set", status=2).err


def test_ids_that_restart_in_each_split_stay_apart_when_split_afresh(cli):
    for split in ("train", "test"):
        helpers.write_lines(Path(f"old/{split}.jsonl"), [{"id": n, "text": "x"} for n in range(20)])
    cli("data", "split", "old", "--out", "new")
    assert len({each.id for each in ss.read("new")}) == 40


def test_a_validation_split_is_made_where_there_is_none(caplog):
    data = ss.PostDataModule.from_records([ss.Post(str(n), group=str(n // 5)) for n in range(50)])
    assert len(data.splits["val"]) == 5 and len({each.group for each in data.splits["val"]}) == 1
    assert "no validation split" in caplog.text


def test_batches_cover_everything_by_length_and_resume_in_place():
    lengths = random.Random(0).choices(range(10, 200), k=101)
    sampler = LengthSampler(lengths, 8, shuffle=True, seed=0)
    first = list(sampler)
    assert sorted(index for draw in first for index in draw.indices) == list(range(101))
    assert sum(max(lengths[i] for i in draw.indices) * len(draw.indices) for draw in first) < 1.15 * sum(lengths)
    sampler.resume(0, 5)
    assert list(sampler) == first[5:]
    sampler.resume(0, 13)
    assert len(list(sampler)) == 13 and list(sampler) != first
    ranks = [list(LengthSampler(lengths, 8, True, 0, 2, rank)) for rank in (0, 1)]
    assert len(ranks[0]) == len(ranks[1]) and len({i for own in ranks for draw in own for i in draw.indices}) == 101


def test_a_token_budget_shrinks_the_batches_of_long_texts_alone():
    lengths = [500, 150, 150, 150, *[20] * 9, 0]
    sampler = LengthSampler(lengths, 4, shuffle=False, seed=0, batch_tokens=300)
    assert [draw.indices for draw in sampler] == [[0], [1, 2], [3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13]]
    sampler = LengthSampler(lengths, 4, shuffle=True, seed=0, batch_tokens=300)
    for epoch in range(3):
        sampler.set_epoch(epoch)
        assert len(list(sampler)) == len(sampler) == 6
        assert sorted(index for draw in sampler for index in draw.indices) == list(range(14))


def test_the_built_sarcasm_set_has_no_shortcuts():
    rng = random.Random(0)

    def turn(number):  # neither the speaker, the spelling nor the number tells the classes apart
        return rng.choice("AB"), rng.choice(["Line {}!", "line {}"]).format(number)

    sarcastic = rng.sample(range(500), 140)
    source = [
        ss.Dialogue(
            [*(turn(rng.randrange(500)) for _ in range(rng.randrange(6))), turn(sarcastic[n % 140])],
            **{"split": ["train", "train", "val", "test"][n % 4], "explanation": "x", "target": "A", "start": 1.0},
        )
        for n in range(150)
    ]
    built = build_sarcasm_set(source, seed=1)
    assert built == build_sarcasm_set(source, seed=1) != build_sarcasm_set(source, seed=2)
    numbers = [int(each.turns[-1].text.strip("Lline !")) for each in built]
    assert len(set(numbers)) == len(built) > 200
    labels = [each.labels["sarcasm"] for each in built]
    assert labels == [number in sarcastic for number in numbers]
    speakers, spellings = zip(*((r.turns[-1].speaker == "A", "!" in r.turns[-1].text) for r in built), strict=True)
    for clue in (speakers, spellings, numbers, range(len(built))):
        assert abs(statistics.correlation(clue, labels)) < 0.2
    assert {name for each in built for name in each.to_dict()} == {"id", "split", "turns", "labels"}
    shapes = [Counter((r.split, len(r.turns)) for r in built if r.labels["sarcasm"] == label) for label in (0, 1)]
    assert shapes[0] == shapes[1]


def test_the_sample_is_marked_and_has_every_kind_of_annotation():
    dialogues, posts = ss.read(sample.folder("dialogues")), ss.read(sample.folder("posts"))
    assert len(dialogues) >= 200 and {each.extra["origin"] for each in (*dialogues, *posts)} == {"model-written"}
    assert all((each.explanation is not None) == each.labels["sarcasm"] for each in dialogues)
    assert {each.labels["sarcasm"] for each in dialogues} == {0, 1} and any(each.video for each in dialogues)
    assert any(each.boxes and each.targets for each in posts) and {each.split for each in posts} == {
        "train",
        "val",
        "test",
    }
