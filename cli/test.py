"""``sarcasm test``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, loading, reading_flags


def main(argv: Sequence[str]) -> None:
    parser = Parser("test", "runs/moses --report test.html", "Score a run, and write the results under RUN/<split>/.")
    parser.add_argument("run", metavar="RUN", help="a run folder, its model/, or a .ckpt")
    parser.add_argument("--data.root", dest="root", metavar="DATA", help="other data than the run's own")
    parser.add_argument("--split", default="test", help="default: test")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="FILE.html", help="write a page of scores, curves and the worst cases")
    parser.add_argument("--explainer", metavar="RUN", help="where a classifier's explainer is now")
    parser.add_reading()
    parser.add_loading()
    args = parser.parse(argv)
    check_outputs(None, args.report)

    from sarcasm_suite.evaluation.testing import evaluate
    from sarcasm_suite.report.pages import write_test_report

    data = reading_flags(args) | ({"root": args.root} if args.root else {})
    tested = evaluate(args.run, args.split, data, details=bool(args.report), explainer=args.explainer, **loading(args))
    if args.report:
        write_test_report(Path(args.report), tested.folder, tested.scores, tested.predictions)
    if args.json:
        _output.show_json(tested.scores)
    else:
        _output.show_scores(tested.scores, f"{args.split}, {tested.scores['count']:,} records")
