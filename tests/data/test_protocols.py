import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import helpers
import sarcasm_suite as ss


@pytest.fixture
def shows():
    """As in MUStARD, the small shows have one class only."""
    names = ["big"] * 40 + ["other"] * 48 + ["yes1"] * 6 + ["yes2"] * 6
    rows = [
        {"id": f"r{n}", "turns": [f"S{n % 20}: b"], "group": name, "labels": {"sarcasm": int(n % 4 == 0 or n > 87)}}
        for n, name in enumerate(names)
    ]
    return helpers.write_lines(Path("shows.jsonl"), rows)


def ids(folder, split="test"):
    return {each.id for each in ss.read(folder, split)}


def test_a_split_that_lacks_a_class_is_named_and_stratifying_mends_it(cli, shows):
    assert "test split has no record whose sarcasm is 0" in cli("data", "split", shows, "--out", "a").err
    assert not cli("data", "split", shows, "--out", "b", "--no-groups", "--stratify", "sarcasm", "--test", "0.5").err
    assert Counter(each.labels["sarcasm"] for each in ss.read("b", "test")) == {0: 33, 1: 17}


def test_folds_test_each_record_once_and_keep_groups_whole(cli, shows):
    cli("data", "split", shows, "--out", "f", "--folds", "5", "--group-by", "speaker", "--stratify", "sarcasm")
    assert sorted(id for n in range(1, 6) for id in ids(f"f/fold-{n}")) == sorted(f"r{n}" for n in range(100))
    for fold in Path("f").iterdir():
        assert len({(each.turns[0].speaker, each.split) for each in ss.read(fold)}) == 20
        assert {each.labels["sarcasm"] for each in ss.read(fold, "test")} == {0, 1}
    assert "number of groups, which is 4" in cli("data", "split", shows, "--out", "g", "--folds", "5", status=2).err


def test_a_show_is_held_out(cli, shows):
    cli("data", "split", shows, "--out", "h", "--hold-out", "show=BIG")
    assert ids("h") == {f"r{n}" for n in range(40)} and len(ids("h", "val")) == 6
    for wrong, told in (("show=bigg", "big"), ("shw=big", "speaker"), ("big", "FIELD=VALUE")):
        assert told in cli("data", "split", shows, "--out", "i", "--hold-out", wrong, status=2).err


def test_published_folds_are_read_without_running_their_pickle(cli, shows):
    rows = np.arange(100)
    Path("a.p").write_bytes(pickle.dumps([(rows[rows % 2 != n], rows[n::2]) for n in (0, 1)], 2))
    Path("a.json").write_text(json.dumps([[f"r{row}" for row in rows[n::2]] for n in (0, 1)]))
    for name in ("a.p", "a.json"):
        cli("data", "split", shows, "--out", f"by-{name}", "--folds", name)
        assert ids(f"by-{name}/fold-2") == {f"r{n}" for n in range(1, 100, 2)}
    Path("b.p").write_bytes(pickle.dumps(print))
    Path("b.json").write_text('[["r1"], ["s2"]]')
    assert "names builtins.print" in cli("data", "split", shows, "--out", "x", "--folds", "b.p", status=2).err
    assert "data lacks: s2" in cli("data", "split", shows, "--out", "x", "--folds", "b.json", status=2).err
