"""A sarcasm detection set from dialogues that are all sarcastic, as WITS's are."""

import random
from collections import defaultdict
from collections.abc import Sequence

from sarcasm_suite._utils.notices import log
from sarcasm_suite.data.splits import by_split
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import Dialogue, Turn, bare


def build_sarcasm_set(dialogues: Sequence[Dialogue], seed: int = 0) -> list[Dialogue]:
    """Within each split, the sarcastic turns against as many context turns that are nowhere a sarcastic turn.

    The negatives are inferred: nobody has labelled them as sincere. No turn is classified twice, in one split or
    in two. Each positive is paired with a negative, and the longer of the two loses its oldest turns, so the number
    of turns says nothing of the class. Only turns, the label and the group are kept.
    """
    rng, splits = random.Random(seed), by_split(dialogues)
    sarcastic = {bare(dialogue.turns[-1].text) for dialogue in dialogues}
    taken, built = {""}, []
    for split in sorted(splits, key=lambda name: name == "train"):  # the small splits choose first
        positives, negatives = [], defaultdict(list)
        for dialogue in rng.sample(splits[split], len(splits[split])):
            for end in range(len(dialogue.turns), 0, -1):
                words = bare(dialogue.turns[end - 1].text)
                if words not in taken and end == len(dialogue.turns):
                    positives.append((dialogue.turns, dialogue.group))
                    taken.add(words)
                elif words not in taken and words not in sarcastic:
                    negatives[end].append((dialogue.turns[:end], dialogue.group))
                    taken.add(words)
        rows: list[tuple[list[Turn], str | None, int]] = []
        for turns, group in positives[: sum(map(len, negatives.values()))]:
            length = min((n for n in negatives if negatives[n]), key=lambda n: (abs(n - len(turns)), -n))
            other, other_group = negatives[length].pop(rng.randrange(len(negatives[length])))
            kept = min(length, len(turns))
            rows += [(turns[-kept:], group, 1), (other[-kept:], other_group, 0)]
        if not rows:
            raise SarcasmError(f"The {split} split has no context turn that could serve as a negative.")
        rng.shuffle(rows)
        log.info(f"{split}: {len(rows) // 2:,} pairs from {len(splits[split]):,} dialogues.")
        built += [
            Dialogue(turns, id=f"{split}-{number}", split=split, group=group, labels={"sarcasm": label})
            for number, (turns, group, label) in enumerate(rows, 1)
        ]
    return built
