"""Changes that keep a record's meaning, so that a model can't lean on a set's names or its amount of context."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from sarcasm_suite import Dialogue, Turn

_NAMES = """
Aaron Abby Adaeze Ahmed Aiko Alex Ali Amara Amy Ana Andre Anil Anna Arjun Astrid Bea Ben Beth Bilal Bob Bruno Cal Carla
Carlos Chen Chloe Chris Dan Dana Dave Deepa Diego Dmitri Ed Elena Eli Emeka Emma Eva Farah Fatima Finn Fran Gabe Gina
Grace Greg Hana Hassan Helen Hugo Ian Imani Ines Ivan Jack Jade Jamal Jen Jess Jin Jorge Kai Karen Kate Ken Kim Kofi
Lars Laura Layla Lee Lena Liam Lin Lucy Luis Mark Marta Matt Max Mei Mike Mo Nadia Nate Neha Nick Noor Olga Omar Oscar
Pablo Pat Paul Pia Priya Quinn Raj Rita Rob Rosa Ruth Sam Sara Sean Sofia Steve Sue Sven Tariq Tess Theo Tim Uma Val
Vera Vik Wei Will Xavier Yara Yuki Yusuf Zach Zara
""".split()  # noqa: SIM905
SERVICE_ROLES = (("Agent", "Customer"), ("Support", "User"), ("Advisor", "Client"), ("Assistant", "Caller"))


def with_context(dialogue: Dialogue, rng: random.Random, chances: Sequence[float], most_words: int = 50) -> Dialogue:
    """Keep 0, 1, 2... turns of context with these chances, and none from before an over-long turn."""
    turns = dialogue.turns[-1 - rng.choices(range(len(chances)), chances)[0] :]
    long = [place for place, turn in enumerate(turns[:-1], 1) if len(turn.text.split()) > most_words]
    return replace(dialogue, turns=turns[max(long, default=0) :])


def renamed(dialogue: Dialogue, rng: random.Random, nameless: float, roles: Sequence[str] = ()) -> Dialogue:
    """New names, or with the chance ``nameless`` none. Turns without speakers alternate between two.

    In the explanation, {B} or "The speaker" is the last turn's speaker and {A} is the one before.
    ``roles`` stand in for those two names.
    """
    speakers = [turn.speaker or "AB"[(len(dialogue.turns) - place) % 2] for place, turn in enumerate(dialogue.turns)]
    latest_first = list(dict.fromkeys(reversed(speakers)))
    names = [*reversed(roles), *rng.sample(_NAMES, len(latest_first) + 2)]
    called = [f"the {name.lower()}" if name in roles else name for name in names]
    if rng.random() < nameless:
        names = [""] * len(names)
        called = ["the speaker" if len(speakers) > 1 else "the author", "the other person", "someone else"]
    elif len(latest_first) == 1:
        called[1] = "the other person"
    turns = [
        Turn(names[latest_first.index(own)], turn.text) for own, turn in zip(speakers, dialogue.turns, strict=True)
    ]
    if dialogue.explanation is None:
        return replace(dialogue, turns=turns)
    pattern = re.sub(r"^The (speaker|author)\b", "{B}", dialogue.explanation)
    return replace(dialogue, turns=turns, explanation=sentence(pattern.format(B=called[0], A=called[1], C=called[2])))


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    text = text.strip()
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def untokenised(text: str) -> str:
    """A tweet that was published in tokens, nearer to how it was typed."""
    text = re.sub(r"(?i)^(\s*(@user|<user>))+|<url>|emoji_\d+", "", text)
    text = re.sub(r"(?i)@user|<user>", "@user", text).replace("<num>", "2").replace("# ", "#").replace(" ’ ", "'")
    return " ".join(re.sub(r" ([.,!?:;]|n't\b|'(?:s|t|m|d|re|ve|ll)\b)", r"\1", text).split())


def without_giveaways(text: str) -> str:
    """A tweet without the hashtags that sarcastic ones are collected by."""
    return " ".join(re.sub(r"(?i)# ?(not|irony|ironic|sarcasm|sarcastic)\b", "", text).split())


def text_key(text: str) -> str:
    """The same for one tweet in each of the ways that the sets spell it."""
    return re.sub(r"<\w+>|@\w+|emoji_\d+|https?:\S+|[\W\d_]", "", without_giveaways(text).lower())
