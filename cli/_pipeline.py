"""The options that choose the models of ``explain-and-classify`` and ``serve``."""

import argparse
from pathlib import Path
from typing import Any

from sarcasm_suite.cli._arguments import Parser, loading
from sarcasm_suite.errors import SarcasmError, require_share


def add_arguments(parser: Parser) -> None:
    parser.add_argument("--explainer", metavar="RUN", help="a MOSES run, or llm:MODEL")
    parser.add_argument(
        "--classifier", action="append", default=[], metavar="RUN", help="an affect run; repeat for more"
    )
    parser.add_argument("--targets", metavar="RUN", help="an MSTI run, or none")
    parser.add_argument("--threshold", type=float, metavar="P", help="the probability from which a turn is sarcastic")
    parser.add_argument(
        "--explain",
        choices=["sarcastic", "all"],
        help="which turns (default: all with a run of your own, else sarcastic)",
    )


def open_pipeline(args: argparse.Namespace, **choices: Any) -> tuple[Any, dict[str, str]]:
    """An ``ExplainAndClassify``, and the name of the model that does each job."""
    require_share(threshold=args.threshold)

    from sarcasm_suite.pipeline import ExplainAndClassify
    from sarcasm_suite.pipeline.defaults import JOBS, load_defaults
    from sarcasm_suite.pipeline.loading import EXPLAINERS, load

    names: dict[str, str] = {}

    def open_for(task: str, source: str | Path) -> Any:
        options = loading(args) | ({"precision": None} if args.precision == "int8" and task != "moses" else {})
        options |= {"engine": None} if args.engine == ("onnx" if task == "moses" else "ctranslate2") else {}
        options |= {} if task == "moses" else {"decoding": None}
        found: Any = load(source, kinds={"moses": EXPLAINERS, "msti": ("msti",)}.get(task, ("affect",)), **options)
        names[JOBS.get(task) or found.running.task] = str(source)
        return found

    if args.explainer or args.classifier:
        explainer, targets = args.explainer and open_for("moses", args.explainer), None
        classifiers = [open_for("affect", run) for run in args.classifier]
    else:
        found = load_defaults(open_for, Path("runs"), without=["msti"] if args.targets else [])
        explainer, targets, classifiers = found.pop("moses", None), found.pop("msti", None), list(found.values())
    if args.targets not in (None, "none"):
        targets = open_for("msti", args.targets)
    if loading(args)["decoding"] and not explainer:
        raise SarcasmError("--decoding is for an explainer. Name one with --explainer.")
    explain = args.explain or ("all" if explainer and Path(names[JOBS["moses"]]).exists() else "sarcastic")
    choices |= {"targets": targets, "explain": explain, "threshold": args.threshold}
    return ExplainAndClassify(explainer, classifiers, **choices), names
