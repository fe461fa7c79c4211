"""The text baselines of the MSTI paper."""

import json
import random

import pytest

import helpers
from sarcasm_suite.evaluation.extractors import joshi, linguistics


@pytest.mark.parametrize(
    ("rule", "text", "words"),
    [
        (joshi.pronouns, "I love my old train", "i my old train"),
        (joshi.entities, "Thanks Acme", "acme"),
        (joshi.sentiment_verb, "I love cold tea, mum", "cold tea"),
        (joshi.neutral_verb, "this pain is lovely", "this pain"),
        (joshi.gerunds_and_infinitives, "I love waiting outside. Yes", "waiting outside"),
        (joshi.praised_noun, "a lovely delay again", "delay"),
        (joshi.question, "Oh. why is Tom again?", "tom"),
        (joshi.simile, "Tom is like a brick", "tom brick"),
        (joshi.demonstrative, "I love this weather", "this weather"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_rule_marks_its_words(grammar, rule, text, words):
    tokens = linguistics.analyse(text)
    assert " ".join(tokens[n].form for n in sorted(rule(tokens))) == words


@pytest.mark.parametrize("name", ["rules", "statistical", "hybrid", "socio-linguistic"])
def test_each_learns_where_the_target_stands_in_unseen_words(cli, grammar, tmp_path, name):
    rng, rows = random.Random(0), []
    for n in range(300):
        text = rng.choice(["I love thing{}", "again, lovely thing{} again", "mum, I love thing{}, mum"]).format(n)
        rows.append({"text": text, "targets": [f"thing{n}"], "split": "train" if n < 280 else "test"})
    data = helpers.write_lines(tmp_path / "posts.jsonl", rows)
    cli("baseline", name, data, "--out", "ours.jsonl")
    assert json.loads(cli("score", data, "ours.jsonl", "--json").out)["f1"] > 90


def test_without_nltk_s_data_the_command_that_fetches_it_is_named(cli, posts, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    assert "python -m nltk.downloader averaged" in cli("baseline", "rules", posts, status=2).err
