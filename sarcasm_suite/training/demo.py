"""Train small models on the bundled sample, and run them on inputs that they haven't seen."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from sarcasm_suite._utils.notices import log
from sarcasm_suite.affect import Classifier
from sarcasm_suite.core import Access, open_module
from sarcasm_suite.core.registry import MODELS
from sarcasm_suite.data.sample.posts import draw_thing
from sarcasm_suite.io import make_dialogue
from sarcasm_suite.pipeline import ExplainAndClassify
from sarcasm_suite.records import Post, Record
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.config import Request
from sarcasm_suite.training.fitting import fit

TASKS = ("moses", "msti", "sarcasm", "humour", "emotion")

_DIALOGUES = (
    "Asha: I cooked tonight.\nRavi: Wonderful, I had missed the fire brigade.",
    "Maria: Sorry, I am late again.\nLeo: Oh good, I adore waiting in the cold.",
    "Tom: I made you some soup.\nNina: Thank you, that is really kind of you!",
    "Tara: Mera naya gaana suna?\nKabir: Wah, saare padosi bhaag gaye.",
)
_POSTS = (("Lovely, another on-time train", "train"), ("Mmm, I adore ice-cold coffee #blessed", "cup"))


def run_of(folder: Path, task: str) -> Run:
    return Run(folder / f"demo-{task}")


def train(folder: Path) -> None:
    """Train whichever of the five models isn't finished. They keep no optimiser state."""
    for number, task in enumerate(TASKS, 1):
        if not (run := run_of(folder, task)).finished():
            log.info(f"\n[{number} of {len(TASKS)}] Training {task}")
            family, flags = (task, {}) if task in MODELS else ("affect", {"model.task": task})
            fit(Request(family, flags={"checkpoint_minutes": None, **flags}), run.folder, overwrite=True)


def try_out(folder: Path) -> tuple[Sequence[Record], Sequence[Record]]:
    predictors = [open_module(run_of(folder, task).folder, Access()).predictor() for task in TASKS]
    explainer, identifier, *classifiers = predictors
    explainer.details = identifier.details = True
    posts = []
    for number, (text, thing) in enumerate(_POSTS, 1):
        picture, _ = draw_thing(thing, random.Random(number))
        picture.save(image := folder / f"demo-{thing}.png")
        posts.append(Post(text, id=f"post {number}", image=image))
    dialogues = [replace(make_dialogue(text), id=f"dialogue {n}") for n, text in enumerate(_DIALOGUES, 1)]
    return ExplainAndClassify(explainer, cast(list[Classifier], classifiers))(dialogues), identifier.predict(posts)
