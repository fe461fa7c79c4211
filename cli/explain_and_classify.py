"""``sarcasm explain-and-classify``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite._utils.notices import listening
from sarcasm_suite.cli import _input, _pipeline
from sarcasm_suite.cli._arguments import Parser
from sarcasm_suite.data.readers.detect import is_one_conversation


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "explain-and-classify",
        "chats.csv --out results.csv",
        "Label and explain dialogues or posts, and find their targets.\n"
        "Given no explainer or classifier, it takes for each task your newest run under runs/, or else the starter.",
    )
    _pipeline.add_arguments(parser)
    parser.add_argument(
        "--turns",
        choices=["last", "each"],
        help="which turns to look at (default: last; each in subtitles or WhatsApp)",
    )
    parser.add_argument("--speaker", metavar="NAME", help="only this speaker's turns")
    parser.add_argument("--only-sarcastic", action="store_true", help="leave out what is judged sincere")
    _input.add_arguments(parser)
    args = parser.parse(argv)
    _input.check(args)

    turns = args.turns or ("each" if args.input and is_one_conversation(Path(args.input), args.encoding) else "last")
    with listening() as warnings:
        pipeline, models = _pipeline.open_pipeline(
            args, turns=turns, speaker=args.speaker, only_sarcastic=args.only_sarcastic
        )
        if pipeline.explainer:
            pipeline.explainer.details = bool(args.report)
        title = f"Sarcasm in {Path(args.input).name}" if args.input not in (None, "-") else "Explanations and labels"
        _input.run(args, pipeline, pipeline.tasks, _input.About(title, models, warnings))
