"""The data of sarcasm-en."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pools
from model_made import FOLDER, contrasts, labelled, named_pair, pairs, ratings, written
from sets import Sets, changed, last, nameless, novelty, training, with_val
from variation import renamed, sentence, untokenised, with_context, without_giveaways

import sarcasm_suite as ss
from sarcasm_suite.records import as_dialogue

_POOLS_WITHOUT_LABELS = ("amazon", "complaints", "goemotions")
_PASSAGE_WORDS = 70
_REVIEWS_OF_A_CLASS = {"val": 40, "test": 60}
_PLANTED_PAIRS = 30
_DOUBTFUL_RATING = 4  # which goes with either label


def sarcasm_sets(data: Path, rng: random.Random) -> Sets:
    sets = _public_sets(data, rng) | _everyday_sets(data, rng)
    sets |= _agreed_sets(sets | {"twitter": _replies_on_twitter(data, rng)}) | _contrast_sets(rng)
    return {name: [_with_sarcasm_alone(each) for each in records] for name, records in sets.items()}


def _public_sets(data: Path, rng: random.Random) -> Sets:
    """The sets that people labelled for sarcasm, and that the package reads."""

    def dialogues(name: str) -> list[ss.Dialogue]:
        return [each for each in map(as_dialogue, ss.read(data / name, allow_missing_pictures=True)) if each.labels]

    def short(records: Iterable[ss.Dialogue], number: int) -> list[ss.Dialogue]:
        fitting = [each for each in training(records) if 3 <= len(last(each).split()) <= 40]
        return training(rng.sample(fitting, number))

    def varied(records: Iterable[ss.Dialogue], chances: Sequence[float], nameless: float) -> list[ss.Dialogue]:
        return changed(records, lambda each: renamed(with_context(each, rng, chances), rng, nameless))

    tweets, figlang, replies = with_val(dialogues("isarcasm"), 0.15), dialogues("figlang"), dialogues("replies")
    reddit, twitter = ([each for each in figlang if each.extra["source"] == name] for name in ("reddit", "twitter"))
    sign = short(dialogues("sign"), 1200)
    readings = [
        _sincere(each, rng.choice(others))
        for each in sign
        if (others := [text for text in each.extra["readings"] if novelty(text, last(each)) > 0.2])
    ]
    rephrased = [_sincere(each, each.extra["rephrase"]) for each in training(tweets) if each.extra.get("rephrase")]
    return {
        "isarcasm": varied(tweets, [1], 0.9),
        "rephrased": varied(rephrased, [1], 0.9),
        "reddit": varied(with_val(reddit, 0.1), [2, 7, 1], 0.7),
        "twitter": varied([_retyped(each, untokenised) for each in short(twitter, 1200)], [3, 1], 0.8),
        **{
            name: changed(
                with_val([each for each in replies if each.extra["source"] == name], 0.2),
                lambda each: with_context(each, rng, [1, 9], most_words=80),
            )
            for name in ("csc", "multipico")
        },
        "forums": short(dialogues("sarcasm-v2"), 1000),
        "mmsd2": [_retyped(each, untokenised) for each in short(dialogues("mmsd2"), 1600)],
        "flute": varied(short(dialogues("flute"), 800), [1], 0.8),
        "sign": sign + readings,
        "mustard": varied(training(dialogues("mustard")), [0, 3, 1], 0.2),
        "written": list(written(rng, 2, without_context=0.1)),
        "tweeteval": [
            _retyped(each, without_giveaways) for each in dialogues("tweeteval-irony") if each.split == "test"
        ],
    }


def _everyday_sets(data: Path, rng: random.Random) -> Sets:
    """Plain pairs, model-labelled real text, reviews, and more of Reddit and of tweets."""
    judged = [each for each in labelled(data) if "sarcasm" in each.labels and _has_no_label_by_people(each)]
    judged = changed(judged, lambda each: renamed(each, rng, nameless=0.85))
    replies = [
        ss.Dialogue(nameless([row["context"], row["comment"]]), id=str(number), labels={"sarcasm": int(row["label"])})
        for number, row in enumerate(pools.rows(data / "sarc" / "reddit_sarcasm_context_sample.csv"), 1)
    ]
    return {
        "pairs": changed(pairs(), lambda each: named_pair(each, rng)),
        "found": [each for each in judged if each.labels["sarcasm"] and each.split == "train"],
        "cleared": [each for each in judged if not each.labels["sarcasm"] and each.split == "train"],
        "everyday": [each for each in judged if each.split != "train"],
        "sarc": [renamed(with_context(each, rng, [1, 4], most_words=35), rng, 0.7) for each in training(replies)],
        "rephrasings": _rephrasings(data, rng),
        "passages": _review_passages(data, rng),
        "reviews": _long_reviews(data, rng),
        "planted": _planted(data, rng),
    }


def _contrast_sets(rng: random.Random) -> Sets:
    return {
        f"contrasts-{path.stem}": [renamed(each, rng, 0.5 if len(each.turns) > 1 else 0.9) for each in contrasts(path)]
        for path in sorted((FOLDER / "contrasts").glob("*.tsv"))
    }


def _replies_on_twitter(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    threads = training(each for each in ss.read(data / "figlang") if each.extra["source"] == "twitter")
    return [with_context(_retyped(each, untokenised), rng, [1, 1], most_words=35) for each in threads]


def _agreed_sets(sets: Sets) -> Sets:
    """The training records whose author's label a model's rating doesn't contradict.

    Authors mark much sarcasm that their words don't show, and leave much unmarked. Such records teach only noise.
    """

    def is_agreed(record: ss.Dialogue, rating: int | None) -> bool:
        if rating is None:
            return False
        return rating >= _DOUBTFUL_RATING if record.labels["sarcasm"] else rating <= _DOUBTFUL_RATING

    agreed = {}
    for name in ("isarcasm", "reddit", "sarc", "twitter"):
        rated = ratings(name)
        agreed[f"agreed-{name}"] = [
            each for each in training(sets[name]) if is_agreed(each, rated.get(each.id.rpartition("-")[2]))
        ]
    return agreed


def _has_no_label_by_people(record: ss.Dialogue) -> bool:
    """Most sarcastic texts of the other pools were chosen by their authors' labels, and are in the public sets."""
    return record.id.startswith(_POOLS_WITHOUT_LABELS) or (record.id.startswith("reddit") and not record.explanation)


def _rephrasings(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    """Each sarcastic tweet, and one of the ways in which crowd workers put it sincerely."""
    readings: dict[str, list[str]] = {}
    for row in map(json.loads, pools.lines(data / "rephrasings" / "sarcasm_twitter_rte_separate.jsonlines")):
        tweet_id = row["snum"].split("-")[0]
        readings.setdefault(tweet_id, []).extend(text for key, text in row.items() if key.startswith("literal"))
    records = []
    for tweet_id, turns in pools.rephrased_tweets(data).items():
        if others := [text for text in readings[tweet_id] if novelty(text, turns[0]) > 0.2]:
            tweet = ss.Dialogue(nameless(turns), id=tweet_id, split="train", labels={"sarcasm": 1})
            records += [tweet, _sincere(tweet, rng.choice(others))]
    return records


def _review_passages(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    """The opening of each training review, with the label of the whole."""
    return [
        ss.Dialogue(
            nameless([pools.opening(review.text, _PASSAGE_WORDS)]),
            id=review.id,
            split="train",
            labels={"sarcasm": int(review.is_ironic)},
        )
        for review in pools.reviews(data)
        # Ironic reviews mostly have one star, so the few sincere ones that are as low are all needed.
        if review.split == "train" and (review.is_ironic or review.stars < 4 or rng.random() < 0.4)
    ]


def _long_reviews(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    """Held-out reviews of 81 to 300 words, half of them ironic."""
    fitting = [review for review in pools.reviews(data) if 80 < len(review.text.split()) <= 300]
    rng.shuffle(fitting)
    return [
        ss.Dialogue(nameless([review.text]), id=review.id, split=split, labels={"sarcasm": int(is_ironic)})
        for split, most in _REVIEWS_OF_A_CLASS.items()
        for is_ironic in (False, True)
        for review in [each for each in fitting if (each.split, each.is_ironic) == (split, is_ironic)][:most]
    ]


def _planted(data: Path, rng: random.Random) -> list[ss.Dialogue]:
    """Held-out sincere reviews, once with a held-out sarcastic post in their middle and once with its sincere twin."""
    records = []
    for split in ("val", "test"):
        posts = [each for each in pairs() if each.split == split and len(each.turns) == 1]
        groups = rng.sample(sorted({each.group for each in posts}), _PLANTED_PAIRS)
        sincere = [each for each in pools.reviews(data) if each.split == split and not each.is_ironic]
        hosts = rng.sample([each for each in sincere if len(each.text.split()) > 80], _PLANTED_PAIRS)
        for group, host in zip(groups, hosts, strict=True):
            whole, before = (pools.opening(host.text, words) for words in (80, 40))
            for post in (each for each in posts if each.group == group):
                text = f"{before} {sentence(last(post))}{whole.removeprefix(before)}"
                records.append(replace(post, turns=nameless([text])))
    return records


def _with_sarcasm_alone(record: ss.Dialogue) -> ss.Dialogue:
    return replace(record, labels={"sarcasm": record.labels["sarcasm"]}, explanation=None, target=None)


def _retyped(dialogue: ss.Dialogue, change: Callable[[str], str]) -> ss.Dialogue:
    return replace(dialogue, turns=[ss.Turn(speaker, change(text)) for speaker, text in dialogue.turns])


def _sincere(dialogue: ss.Dialogue, text: str) -> ss.Dialogue:
    return ss.Dialogue([ss.Turn("", text)], id=f"{dialogue.id}-sincere", split="train", labels={"sarcasm": 0})
