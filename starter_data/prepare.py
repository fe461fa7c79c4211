"""Make a starter's training, validation and test sets from the public sets and written/.

python starter_data/prepare.py data sarcasm-en    # writes data/sarcasm-en/<set>/<split>.jsonl
"""

import json
import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from variation import SERVICE_ROLES, renamed, sentence, text_key, untokenised, with_context, without_giveaways

import sarcasm_suite as ss
from sarcasm_suite.data.splits import by_split, make_splits
from sarcasm_suite.records import as_dialogue

WRITTEN = Path(__file__).parent / "written"
Sets = dict[str, list[Any]]


def sarcasm(data: Path, rng: random.Random) -> Sets:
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
        sincere(each, rng.choice(others))
        for each in sign
        if (others := [text for text in each.extra["readings"] if novelty(text, last(each)) > 0.2])
    ]
    rephrased = [sincere(each, each.extra["rephrase"]) for each in training(tweets) if each.extra.get("rephrase")]
    return {
        "isarcasm": varied(tweets, [1], 0.9),
        "rephrased": varied(rephrased, [1], 0.9),
        "reddit": varied(with_val(reddit, 0.1), [2, 7, 1], 0.7),
        "twitter": varied([retyped(each, untokenised) for each in short(twitter, 1200)], [3, 1], 0.8),
        **{
            name: changed(
                with_val([each for each in replies if each.extra["source"] == name], 0.2),
                lambda each: with_context(each, rng, [1, 9], most_words=80),
            )
            for name in ("csc", "multipico")
        },
        "forums": short(dialogues("sarcasm-v2"), 1000),
        "mmsd2": [retyped(each, untokenised) for each in short(dialogues("mmsd2"), 1600)],
        "flute": varied(short(dialogues("flute"), 800), [1], 0.8),
        "sign": sign + readings,
        "mustard": varied(training(dialogues("mustard")), [0, 3, 1], 0.2),
        "written": [replace(each, explanation=None) for each in written(rng, 2, without_context=0.1)],
        "tweeteval": [
            retyped(each, without_giveaways) for each in dialogues("tweeteval-irony") if each.split == "test"
        ],
    }


def emotion(data: Path, rng: random.Random) -> Sets:
    return {"meld": changed(ss.read(data / "meld"), lambda each: renamed(with_context(each, rng, [3, 4, 3]), rng, 0.2))}


def humour(data: Path, rng: random.Random) -> Sets:
    turns = make_splits(ss.read(data / "laughs"), {"train": 0.85, "val": 0.05, "test": 0.1}, seed=0)
    return {"laughs": changed(turns, lambda each: renamed(with_context(each, rng, [2, 5, 3]), rng, 0.2))}


def explain(data: Path, rng: random.Random) -> Sets:
    # Where most of an explanation is new, it tells of the picture, and a model would learn to make such things up.
    posts = [
        each for each in ss.read(data / "more") if each.split != "train" or novelty(each.explanation, each.text) < 0.5
    ]
    return {
        "more": changed(posts, lambda each: replace(each, explanation=sentence(each.explanation))),
        "written": [each for each in written(rng, 3, without_context=0) if each.explanation],
        "explained": [replace(each, id=f"{each.id}-{copy}") for copy in range(3) for each in explained(data, rng)],
    }


def targets(data: Path, rng: random.Random) -> Sets:
    def post(record: Any, target: str | None, flags: int = 0) -> ss.Post:
        found = target and re.search(rf"(?<!\w){re.escape(target)}", last(record), flags)
        spans = [ss.Span(*found.span(), found[0])] if found else []
        return ss.Post(last(record), id=record.id, split="train", targets=spans)

    pictured = {(each.split, each.id): each for each in ss.read(data / "msti-pictures")}
    tweets = [
        pictured.get((each.split, each.id)) or replace(each, boxes=None, image=None) for each in ss.read(data / "msti")
    ]
    known = {text_key(each.text) for each in tweets}  # MORE+ holds over a third of MSTI's test tweets
    more = (each for each in ss.read(data / "more-plus", "train") if text_key(each.text) not in known)
    marked = (post(each, each.extra["target_of_sarcasm"].strip(), re.IGNORECASE) for each in more)
    return {
        "msti": tweets,
        "written": [post(each, each.target) for each in written(rng, 1, without_context=0) if each.explanation],
        "more-plus": [each for each in marked if each.targets],
    }


def written(rng: random.Random, copies: int, without_context: float) -> Iterator[ss.Dialogue]:
    """The model-written dialogues and posts, each copy with other names."""
    for name in ("work", "home", "service", "posts"):
        for each in ss.read(WRITTEN / f"{name}.jsonl"):
            for copy in range(copies):
                turns = each.turns[-1:] if rng.random() < without_context else each.turns
                roles = rng.choice(SERVICE_ROLES) if name == "service" and rng.random() < 0.6 else ()
                own = replace(each, id=f"{each.id}-{copy}", split="train", turns=turns)
                yield renamed(own, rng, 0.85 if name == "posts" else 0.12, roles)


def explained(data: Path, rng: random.Random) -> Iterator[ss.Dialogue]:
    """Training turns of public sets, joined by id to their model-written explanations."""
    rows = [json.loads(line) for line in (WRITTEN / "explanations.jsonl").read_text(encoding="utf-8").splitlines()]
    sets = {name: {each.id: each for each in ss.read(data / name)} for name in {row["data_set"] for row in rows}}
    for row in rows:
        name = row["data_set"]
        record = replace(as_dialogue(sets[name][row["id"]]), split="train", explanation=row["explanation"], video=None)
        record = replace(record, turns=record.turns[-3 if name == "mustard" else -2 :])
        yield renamed(record, rng, {"mustard": 0.1, "figlang": 0.5, "isarcasm": 0.85, "replies": 1}[name])


def last(record: Any) -> str:
    return as_dialogue(record).turns[-1].text


def novelty(text: str, source: str) -> float:
    """The share of the text's longer words that the source lacks."""
    words = set(re.findall(r"[a-z]{4,}", text.lower())) - {"author"}
    return sum(word[:5] not in source.lower() for word in words) / max(len(words), 1)


def training(records: Iterable[Any]) -> list[Any]:
    return [replace(each, split="train", video=None) for each in records if each.split in (None, "train")]


def with_val(records: Sequence[Any], share: float) -> list[Any]:
    divided = make_splits(training(records), {"train": 1 - share, "val": share}, seed=0)
    return [*divided, *(each for each in records if each.split == "test")]


def changed(records: Iterable[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Validation and test records stay as they were published."""
    return [change(each) if each.split == "train" else each for each in records]


def retyped(dialogue: ss.Dialogue, change: Callable[[str], str]) -> ss.Dialogue:
    return replace(dialogue, turns=[ss.Turn(speaker, change(text)) for speaker, text in dialogue.turns])


def sincere(dialogue: ss.Dialogue, text: str) -> ss.Dialogue:
    return ss.Dialogue([ss.Turn("", text)], id=f"{dialogue.id}-sincere", split="train", labels={"sarcasm": 0})


def without_leaks(sets: Sets) -> Sets:
    """Leave out a record whose text stands in a later split of any set. Short texts such as "Thanks" may recur."""
    order = {"train": 0, "val": 1, "test": 2}
    everything = sorted((each for records in sets.values() for each in records), key=lambda each: order[each.split])
    latest = {text_key(last(each)): each.split for each in everything}
    return {
        name: [each for each in records if len(key := text_key(last(each))) < 20 or latest[key] == each.split]
        for name, records in sets.items()
    }


STARTERS = {"sarcasm-en": sarcasm, "emotion-en": emotion, "humour-en": humour, "explain-en": explain}
STARTERS["targets-en"] = targets


def main(data: Path, starter: str) -> None:
    sets = STARTERS[starter](data, random.Random(0))
    for name, records in without_leaks(sets).items():
        splits = by_split([replace(each, extra={}) for each in records])
        for split, own in splits.items():
            ss.write(own, data / starter / name / f"{split}.jsonl")
        sizes = ", ".join(f"{len(own):,} {split}" for split, own in splits.items())
        print(f"{name}: {sizes}; {len(sets[name]) - len(records)} left out as leaks")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
