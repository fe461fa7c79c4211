"""``sarcasm predict``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from sarcasm_suite._utils.notices import listening
from sarcasm_suite.cli import _input, _job
from sarcasm_suite.cli._arguments import Parser, loading, refuse_unused_by
from sarcasm_suite.pipeline.jobs.workers import choose_workers
from sarcasm_suite.report.about import About

if TYPE_CHECKING:
    from sarcasm_suite.pipeline.loading import Loading


def main(argv: Sequence[str]) -> None:
    parser = Parser("predict", "runs/moses chats.csv --out explained.jsonl", "Run a trained model on your own records.")
    parser.add_run()
    _input.add_arguments(parser)
    _job.add_arguments(parser)
    parser.add_argument("--details", action="store_true", help="add attention maps (MSTI) or gate openings (MOSES)")
    parser.add_argument("--min-score", type=float, metavar="P", help="the lowest score of a box; 0 for scoring by AP")
    parser.add_argument("--explainer", metavar="RUN", help="where a classifier's explainer is now")
    args = parser.parse(argv)
    _input.check(args)
    workers = choose_workers(args.devices, args.scheduler)

    with _job.resumable(args.out) as kept, listening() as warnings:
        from sarcasm_suite.pipeline.jobs.plans import PredictorPlan
        from sarcasm_suite.pipeline.jobs.starting import start_job

        refuse_unused_by(args.run, parser, args)
        plan = PredictorPlan(
            source=args.run,
            loading=cast("Loading", loading(args) | {"explainer": args.explainer}),
            details=args.details or bool(args.report),
            min_score=args.min_score,
        )
        with start_job(plan, workers, kept) as predictor:
            _input.run(args, predictor, About(f"Predictions of {args.run}", warnings=warnings))
