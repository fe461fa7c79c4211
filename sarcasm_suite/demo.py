"""Train small models on the bundled sample, and run them on inputs that they haven't seen."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sarcasm_suite._notices import log
from sarcasm_suite.config import Request
from sarcasm_suite.data.inputs import make_dialogue
from sarcasm_suite.data.records import Dialogue, Post
from sarcasm_suite.data.sample.posts import draw_thing
from sarcasm_suite.fitting import fit
from sarcasm_suite.pipeline import ExplainAndClassify
from sarcasm_suite.runs import Run, open_module

TASKS = ("moses", "msti", "sarcasm", "humour", "emotion")

_DIALOGUES = (
    "Asha: I cooked tonight.\nRavi: Wonderful, I had missed the fire brigade.",
    "Maria: Sorry, I am late again.\nLeo: Oh good, I adore waiting in the cold.",
    "Tom: I made you some soup.\nNina: Thank you, that is really kind of you!",
    "Tara: Mera naya gaana suna?\nKabir: Wah, saare padosi bhaag gaye.",
)
_POSTS = (("Lovely, another on-time train", "train"), ("Mmm, I adore ice-cold coffee #blessed", "cup"))


class Results(NamedTuple):
    dialogues: list[Dialogue]
    posts: list[Post]


def run_of(folder: Path, task: str) -> Run:
    return Run(folder / f"demo-{task}")


def train(folder: Path) -> None:
    """Train whichever of the five models isn't finished. They keep no optimiser state."""
    for number, task in enumerate(TASKS, 1):
        if not (run := run_of(folder, task)).finished():
            log.info(f"\n[{number} of {len(TASKS)}] Training {task}")
            kind, flags = (task, {}) if task in ("moses", "msti") else ("affect", {"model.task": task})
            fit(Request(kind, flags={"checkpoint_minutes": None, **flags}), run.folder, overwrite=True)


def try_out(folder: Path) -> Results:
    explainer, identifier, *classifiers = (open_module(run_of(folder, task).folder).predictor() for task in TASKS)
    explainer.details = identifier.details = True
    posts = []
    for number, (text, thing) in enumerate(_POSTS, 1):
        picture, _ = draw_thing(thing, random.Random(number))
        picture.save(image := folder / f"demo-{thing}.png")
        posts.append(Post(text, id=f"post {number}", image=image))
    dialogues = [replace(make_dialogue(text), id=f"dialogue {n}") for n, text in enumerate(_DIALOGUES, 1)]
    return Results(ExplainAndClassify(explainer, classifiers)(dialogues), identifier.predict(posts))
