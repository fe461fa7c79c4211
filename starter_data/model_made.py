"""The data in this folder, all of which is model-written or model-labelled.

In an explanation, {B} stands for the last turn's speaker and {A} for the one before, until ``renamed`` names them.
A sarcastic record's labels are what is meant, and ``extra["surface"]`` is the sentiment of its words.
"""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pools import POOLS, lines, rows, split_of
from sets import nameless
from variation import SERVICE_ROLES, renamed

import sarcasm_suite as ss
from sarcasm_suite.records import as_dialogue

FOLDER = Path(__file__).parent


def written(rng: random.Random, copies: int, without_context: float) -> Iterator[ss.Dialogue]:
    """The wittier dialogues and posts of written/, each copy with other names."""
    for name in ("work", "home", "service", "posts"):
        for each in ss.read(FOLDER / "written" / f"{name}.jsonl"):
            for copy in range(copies):
                turns = each.turns[-1:] if rng.random() < without_context else each.turns
                roles = rng.choice(SERVICE_ROLES) if name == "service" and rng.random() < 0.6 else ()
                own = replace(each, id=f"{each.id}-{copy}", split="train", turns=turns)
                yield renamed(own, rng, 0.85 if name == "posts" else 0.12, roles)


def explained(data: Path, rng: random.Random) -> Iterator[ss.Dialogue]:
    """Training turns of public sets, joined by id to the explanations in written/."""
    found = [json.loads(line) for line in lines(FOLDER / "written" / "explanations.jsonl")]
    sets = {name: {each.id: each for each in ss.read(data / name)} for name in {row["data_set"] for row in found}}
    for row in found:
        name = row["data_set"]
        record = replace(as_dialogue(sets[name][row["id"]]), split="train", explanation=row["explanation"], video=None)
        record = replace(record, turns=record.turns[-3 if name == "mustard" else -2 :])
        yield renamed(record, rng, {"mustard": 0.1, "figlang": 0.5, "isarcasm": 0.85, "replies": 1}[name])


def pairs() -> list[ss.Dialogue]:
    """Plainly sarcastic records and their sincere twins. held-out.jsonl is never trained on."""
    records = []
    for path in sorted((FOLDER / "pairs").glob("*.jsonl")):
        for row in map(json.loads, lines(path)):
            split = split_of(row["group"], val=1 / 3, test=2 / 3) if path.stem == "held-out" else "train"
            records.append(
                ss.Dialogue(
                    row["turns"],
                    id=row["id"],
                    group=row["group"],
                    split=split,
                    labels=row["labels"],
                    explanation=row.get("explanation"),
                    target=row.get("target"),
                    extra={"surface": row["surface"]} if "surface" in row else {},
                )
            )
    return records


def contrasts(path: Path) -> list[ss.Dialogue]:
    """A file of contrasts/ or multilingual/. The texts of a group share a context or a wording."""
    return [
        ss.Dialogue(
            nameless(filter(None, [row["context"], row["text"]])),
            id=f"{path.stem}-{number}",
            group=f"{path.stem}-{row['group']}",
            split="train",
            labels={"sarcasm": int(row["sarcasm"])},
        )
        for number, row in enumerate(rows(path, "\t"), 1)
    ]


def named_pair(record: ss.Dialogue, rng: random.Random) -> ss.Dialogue:
    """A record of ``pairs`` with names, roles or neither, as users' records have."""
    if len(record.turns) == 1:
        return renamed(record, rng, nameless=0.85)
    is_support = record.id.startswith("support") and rng.random() < 0.4
    return renamed(record, rng, nameless=0.35, roles=rng.choice(SERVICE_ROLES) if is_support else ())


def ratings(pool: str) -> dict[str, int]:
    """How sarcastic each text of a pool seems, from 0 to 9, by the text's row. The model saw no author's label."""
    return {row["id"].split("-")[0]: int(row["rating"]) for row in rows(FOLDER / "rated" / f"{pool}.tsv", "\t")}


def labelled(data: Path) -> list[ss.Dialogue]:
    """Real texts, joined by id to the labels in labelled/. One that couldn't be judged has no label for sarcasm."""
    records = []
    for path in sorted((FOLDER / "labelled").glob("*.tsv")):
        pool = POOLS[path.stem](data)
        for row in rows(path, "\t"):
            labels = {task: row[task] for task in ("sentiment", "emotion")}
            labels |= {task: int(row[task]) for task in ("sarcasm", "humour") if row[task]}
            name = f"{path.stem}-{row['id']}"
            records.append(
                ss.Dialogue(
                    nameless(pool[row["id"]]),
                    id=name,
                    split=split_of(name, val=0.04, test=0.06),
                    labels=labels,
                    explanation=row["explanation"] or None,
                    extra={"surface": row["surface"]} if row["surface"] else {},
                )
            )
    return records
