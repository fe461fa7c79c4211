"""``sarcasm predict``."""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from sarcasm_suite._utils.notices import listening
from sarcasm_suite.cli import _input
from sarcasm_suite.cli._arguments import Parser, loading, refuse_unused_by
from sarcasm_suite.errors import SarcasmError, require_positive
from sarcasm_suite.report.about import About

if TYPE_CHECKING:
    from sarcasm_suite.core import Predictor, TaskModule


def main(argv: Sequence[str]) -> None:
    parser = Parser("predict", "runs/moses chats.csv --out explained.jsonl", "Run a trained model on your own records.")
    parser.add_run()
    _input.add_arguments(parser)
    parser.add_argument("--devices", type=int, metavar="N", help="GPUs or processes; with --out, a rerun resumes")
    parser.add_argument("--details", action="store_true", help="add attention maps (MSTI) or gate openings (MOSES)")
    parser.add_argument("--min-score", type=float, metavar="P", help="the lowest score of a box; 0 for scoring by AP")
    parser.add_argument("--explainer", metavar="RUN", help="where a classifier's explainer is now")
    args = parser.parse(argv)
    _input.check(args)
    require_positive(devices=args.devices)
    refuse_unused_by(args.run, parser, args)

    from sarcasm_suite.pipeline.jobs import Job

    with listening() as warnings:
        opening, settings = partial(_open, args), vars(args) | {"devices": None}
        job = args.devices and Job(opening, args.device, args.devices, args.out, settings)
        with job or nullcontext(opening(args.device)) as predictor:
            about = About(f"Predictions of {args.run}", warnings=warnings)
            _input.run(args, predictor, about)


def _open(args: argparse.Namespace, device: str) -> "Predictor[TaskModule]":
    from sarcasm_suite.pipeline import load

    predictor = load(args.run, explainer=args.explainer, **loading(args) | {"device": device})
    predictor.details = args.details or bool(args.report)
    if args.min_score is not None:
        if not hasattr(predictor, "min_score"):
            raise SarcasmError(f"--min-score is for boxes, and {args.run} finds none.")
        predictor.min_score = args.min_score
    return predictor
