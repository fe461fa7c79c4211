"""``sarcasm predict``."""

from collections.abc import Sequence

from sarcasm_suite._utils.notices import listening
from sarcasm_suite.cli import _input
from sarcasm_suite.cli._arguments import Parser, loading
from sarcasm_suite.errors import SarcasmError


def main(argv: Sequence[str]) -> None:
    parser = Parser("predict", "runs/moses chats.csv --out explained.jsonl", "Run a trained model on your own records.")
    parser.add_run()
    _input.add_arguments(parser)
    parser.add_argument("--details", action="store_true", help="add attention maps (MSTI) or gate openings (MOSES)")
    parser.add_argument("--min-score", type=float, metavar="P", help="the lowest score of a box; 0 for scoring by AP")
    parser.add_argument("--explainer", metavar="RUN", help="where a classifier's explainer is now")
    args = parser.parse(argv)
    _input.check(args)

    from sarcasm_suite.pipeline import load

    with listening() as warnings:
        predictor = load(args.run, explainer=args.explainer, **loading(args))
        predictor.details = args.details or bool(args.report)
        if args.min_score is not None:
            if not hasattr(predictor, "min_score"):
                raise SarcasmError(f"--min-score is for boxes, and {args.run} finds none.")
            predictor.min_score = args.min_score
        about = _input.About(f"Predictions of {args.run}", {"predictions": args.run}, warnings)
        _input.run(args, predictor, predictor.tasks, about)
