"""``sarcasm explain-and-classify``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sarcasm_suite.cli import _input
from sarcasm_suite.cli._arguments import Parser, loading


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "explain-and-classify",
        "chats.csv --out results.csv",
        "Label and explain dialogues or posts, and find their targets.\n"
        "Given no explainer or classifier, it takes for each task your newest run under runs/, or else the starter.",
    )
    parser.add_argument("--explainer", metavar="RUN", help="a MOSES run")
    parser.add_argument(
        "--classifier", action="append", default=[], metavar="RUN", help="an affect run; repeat for more"
    )
    parser.add_argument("--targets", metavar="RUN", help="an MSTI run, or none")
    parser.add_argument("--turns", default="last", choices=["last", "each"], help="which turns to look at")
    parser.add_argument("--speaker", metavar="NAME", help="only this speaker's turns")
    _input.add_arguments(parser)
    args = parser.parse(argv)
    _input.check(args)

    from sarcasm_suite.pipeline import ExplainAndClassify
    from sarcasm_suite.pipeline.defaults import load_defaults
    from sarcasm_suite.pipeline.loading import EXPLAINERS, load

    def open_for(task: str, source: str | Path) -> Any:
        options = loading(args) | ({"precision": "32"} if args.precision == "int8" and task != "moses" else {})
        return load(source, kinds={"moses": EXPLAINERS, "msti": ("msti",)}.get(task, ("affect",)), **options)

    if args.explainer or args.classifier:
        explainer, targets = args.explainer and open_for("moses", args.explainer), None
        classifiers = [open_for("affect", run) for run in args.classifier]
    else:
        found = load_defaults(open_for, Path("runs"), without=["msti"] if args.targets else [])
        explainer, targets, classifiers = found.pop("moses", None), found.pop("msti", None), list(found.values())
    if args.targets not in (None, "none"):
        targets = open_for("msti", args.targets)
    if explainer:
        explainer.details = bool(args.report)
    pipeline = ExplainAndClassify(explainer, classifiers, targets=targets, turns=args.turns, speaker=args.speaker)
    with _input.records(args, pipeline.kind, tuple(each.module.task for each in classifiers)) as records:
        _input.deliver(args, pipeline.stream(records, args.skip_invalid), "Explanations and labels")
