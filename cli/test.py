"""``sarcasm test``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, loading, reading_flags, refuse_unused_by, roots


def main(argv: Sequence[str]) -> None:
    parser = Parser("test", "runs/moses --report test.html", "Score a run, and write the results under RUN/<split>/.")
    parser.add_run()
    parser.add_argument(
        "--data.root", dest="root", action="append", metavar="DATA", help="other data; several are scored apart"
    )
    parser.add_argument("--out", metavar="DIR", help="where to write the scores and predictions")
    parser.add_argument("--split", default="test", help="default: test")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="FILE.html", help="write a page of scores, curves and the worst cases")
    parser.add_argument("--explainer", metavar="RUN", help="where a classifier's explainer is now")
    parser.add_reading()
    parser.add_loading()
    args = parser.parse(argv)
    check_outputs(None, args.report)
    refuse_unused_by(args.run, parser, args)

    from sarcasm_suite.evaluation.testing import evaluate
    from sarcasm_suite.report.score_report import write_test_report

    data = reading_flags(args) | ({"root": roots(args.root)} if args.root else {})
    tested = evaluate(
        args.run, args.split, data, bool(args.report), args.out, explainer=args.explainer, **loading(args)
    )
    if args.report:
        write_test_report(Path(args.report), tested.run, f"{args.run}: {args.split}", tested.scores, tested.predictions)
    if args.json:
        _output.show_json(tested.scores)
    else:
        for name, scores in tested.scores.get("sets", {args.split: tested.scores}).items():
            _output.show_scores(scores, f"{name}, {scores['count']:,} records")
