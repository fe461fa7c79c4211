"""``sarcasm explain-and-classify``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite._notices import log
from sarcasm_suite.cli import _input
from sarcasm_suite.cli._arguments import Parser, loading
from sarcasm_suite.errors import SarcasmError


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "explain-and-classify",
        "chats.csv --explainer runs/moses --classifier runs/sarcasm",
        "Explain and label dialogues. Given no runs, it takes the newest for each task under runs/.",
    )
    parser.add_argument("--explainer", metavar="RUN", help="a MOSES run")
    parser.add_argument(
        "--classifier", action="append", default=[], metavar="RUN", help="an affect run; repeat for more"
    )
    parser.add_argument("--turns", default="last", choices=["last", "each"], help="which turns to look at")
    parser.add_argument("--speaker", metavar="NAME", help="only this speaker's turns")
    _input.add_arguments(parser)
    args = parser.parse(argv)
    _input.check(args)
    if not args.explainer and not args.classifier:
        args.explainer, args.classifier = _newest()

    from sarcasm_suite.pipeline import EXPLAINERS, ExplainAndClassify, load

    options = loading(args)
    explainer = load(args.explainer, kinds=EXPLAINERS, **options) if args.explainer else None
    options["precision"] = "32" if args.precision == "int8" else args.precision
    classifiers = [load(run, kinds=("affect",), **options) for run in args.classifier]
    if explainer:
        explainer.details = bool(args.report)
    pipeline = ExplainAndClassify(explainer, classifiers, turns=args.turns, speaker=args.speaker)
    with _input.records(args, pipeline.kind, tuple(each.module.task for each in classifiers)) as records:
        _input.deliver(args, pipeline.stream(records, args.skip_invalid), "Explanations and labels")


def _newest() -> tuple[Path | None, list[Path]]:
    from sarcasm_suite.runs import newest_runs

    runs = {task: run.folder for task, run in newest_runs(Path("runs")).items() if task != "msti"}
    if not runs:
        raise SarcasmError(
            "There is no finished run under runs/. Try `sarcasm demo`, or give --explainer and --classifier."
        )
    log.warning(f"Using {', '.join(f'{folder} for {task}' for task, folder in runs.items())}.")
    return runs.pop("moses", None), list(runs.values())
