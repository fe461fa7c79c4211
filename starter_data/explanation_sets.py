"""The data of explain-large and explain-en."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from model_made import explained, labelled, named_pair, pairs, written
from sets import Sets, changed, last, novelty, with_short_val
from variation import renamed, sentence

import sarcasm_suite as ss

_WITH_IRRELEVANT_TURN = 0.15


def explanation_sets(data: Path, rng: random.Random) -> Sets:
    real = [each for each in labelled(data) if each.explanation]
    plain = [each for each in pairs() if each.explanation]
    other_turns = [each.turns[-1].text for each in ss.read(data / "meld", "train")]
    other_turns += [last(each) for each in plain if each.split == "train"]  # an earlier turn may be sarcastic too
    other_turns = [text for text in other_turns if 3 <= len(text.split()) <= 14]

    def varied(records: Sequence[ss.Dialogue], name: Callable[[ss.Dialogue], ss.Dialogue]) -> list[ss.Dialogue]:
        records = changed(records, lambda each: _sometimes_after(each, rng.choice(other_turns), rng))
        return with_short_val(map(name, rng.sample(records, len(records))), 16)

    # Where most of an explanation is new, it tells of the picture, and a model would learn to make such things up.
    posts = [
        each for each in ss.read(data / "more") if each.split != "train" or novelty(each.explanation, each.text) < 0.5
    ]
    return {
        "real": varied(real, lambda each: renamed(each, rng, nameless=0.85 if len(each.turns) == 1 else 0.35)),
        "pairs": varied(plain, lambda each: named_pair(each, rng)),
        "explained": list(explained(data, rng)),
        "written": [each for each in written(rng, 1, without_context=0) if each.explanation],
        "more": changed(posts, lambda each: replace(each, explanation=sentence(each.explanation))),
    }


def _sometimes_after(dialogue: ss.Dialogue, irrelevant: str, rng: random.Random) -> ss.Dialogue:
    """In a video, the turns before the one that is explained are often about something else."""
    if rng.random() >= _WITH_IRRELEVANT_TURN:
        return dialogue
    turns = [ss.Turn("AB"[(len(dialogue.turns) - place) % 2], turn.text) for place, turn in enumerate(dialogue.turns)]
    speaker = "A" if len(turns) == 1 else rng.choice("BC")
    return replace(dialogue, turns=[ss.Turn(speaker, irrelevant), *turns])
