"""The options that choose the models of ``explain-and-classify`` and ``serve``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sarcasm_suite._utils.notices import log
from sarcasm_suite.cli._arguments import Parser, loading
from sarcasm_suite.errors import require_share
from sarcasm_suite.storage.runs import Run

if TYPE_CHECKING:
    from sarcasm_suite.pipeline import ExplainAndClassify
    from sarcasm_suite.pipeline.building import Choices
    from sarcasm_suite.pipeline.loading import Loading


def add_arguments(parser: Parser) -> None:
    parser.add_argument("--small", action="store_true", help="a smaller explainer, for little memory or a huge table")
    parser.add_argument("--runs", metavar="DIR", help="take the newest runs there in place of the starters")
    parser.add_argument("--explainer", metavar="RUN", help="a MOSES run, or llm:MODEL")
    parser.add_argument(
        "--classifier", action="append", default=[], metavar="RUN", help="an affect run; repeat for more"
    )
    parser.add_argument("--targets", metavar="RUN", help="an MSTI run, targets-en for boxes too, or none")
    parser.add_argument("--threshold", type=float, metavar="P", help="the probability from which a turn is sarcastic")
    parser.add_argument("--explain", choices=["sarcastic", "all"], help="which turns (default: sarcastic)")
    parser.add_argument("--themes", action="store_true", help="group a table's sarcastic rows by what they mock")


def open_pipeline(args: argparse.Namespace) -> "ExplainAndClassify":
    chosen = choices(args)

    from sarcasm_suite.pipeline.building import build_pipeline

    return build_pipeline(chosen, cast("Loading", loading(args)))


def choices(args: argparse.Namespace) -> "Choices":
    """Return what the options ask for. Where an explainer or a classifier is named, only that is run."""
    require_share(threshold=args.threshold)

    from sarcasm_suite.pipeline.building import DEFAULT, Choices

    are_named = bool(args.explainer or args.classifier)
    targets = args.targets or (None if are_named else DEFAULT)
    chosen = Choices(
        explainer=args.explainer if are_named else DEFAULT,
        classifiers=args.classifier if are_named else DEFAULT,
        targets=None if targets == "none" else targets,
        small=args.small,
        runs=args.runs,
        explain=args.explain,
        threshold=args.threshold,
        turns=getattr(args, "turns", None),  # a server's requests make these three choices themselves
        speaker=getattr(args, "speaker", None),
        only_sarcastic=getattr(args, "only_sarcastic", False),
    )
    if not are_named and not args.runs and any(Run(folder).exists() for folder in Path("runs").glob("*")):
        log.info("runs/ has models of your own. `--runs runs` uses the newest in place of the starters.")
    return chosen
