"""``sarcasm explain-and-classify``."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sarcasm_suite._utils.notices import listening
from sarcasm_suite.cli import _input, _job, _pipeline
from sarcasm_suite.cli._arguments import Parser, check_outputs, loading
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.detect import is_media
from sarcasm_suite.pipeline.jobs.workers import choose_workers
from sarcasm_suite.records import Dialogue
from sarcasm_suite.report.about import About

if TYPE_CHECKING:
    from sarcasm_suite.pipeline.loading import Loading


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "explain-and-classify",
        "chats.csv --out results.csv",
        "Label and explain dialogues or posts, and find their targets. By default it uses the starters.",
    )
    _pipeline.add_arguments(parser)
    parser.add_argument(
        "--turns",
        choices=["last", "each"],
        help="default: each row of a table or turn of a video or chat; else last",
    )
    parser.add_argument("--speaker", metavar="NAME", help=argparse.SUPPRESS)
    parser.add_argument(
        "--only-sarcastic",
        action="store_true",
        help="leave out what is judged sincere; --speaker NAME leaves out other speakers",
    )
    parser.add_argument(
        "--subtitles", metavar="FILE", help="a video's; without any, the Whisper of --speech-model NAME listens"
    )
    parser.add_argument("--speech-model", metavar="NAME", help=argparse.SUPPRESS)
    _input.add_arguments(parser)
    _job.add_arguments(parser)
    args = parser.parse(argv)
    _input.check(args)
    workers = choose_workers(args.devices, args.scheduler)

    path = Path(args.input or "")
    if (args.subtitles or args.speech_model) and not is_media(path):
        raise SarcasmError(f"--subtitles and --speech-model go with a video or a recording, and {path} is none.")
    if args.themes and args.text is not None:
        raise SarcasmError("--themes groups the rows of a file, and doesn't go with --text.")
    check_outputs(args.out, args.report, args.subtitles)
    with _job.resumable(args.out) as kept, listening() as warnings:
        choices = _pipeline.choices(args)

        from sarcasm_suite.pipeline.jobs.plans import PipelinePlan
        from sarcasm_suite.pipeline.jobs.starting import start_job

        episode = _episode(path, args) if is_media(path) else None
        title = f"Sarcasm in {Path(args.input).name}" if args.input not in (None, "-") else "Explanations and labels"
        about = About(title, warnings=warnings, media=path if episode else None)
        if args.threshold is not None:
            about.threshold = args.threshold
        plan = PipelinePlan(choices=choices, loading=cast("Loading", loading(args)), for_report=bool(args.report))
        with start_job(plan, workers, kept) as pipeline:
            _input.run(args, pipeline, about, episode)


def _episode(path: Path, args: argparse.Namespace) -> Dialogue:
    from sarcasm_suite.pipeline.episodes import read_episode, subtitles_beside

    if not args.subtitles and not args.speech_model:
        check_outputs(args.out, args.report, subtitles_beside(path))
    options = {"encoding": args.encoding, "cache": args.features, "device": args.device}
    return read_episode(path, args.subtitles, args.speech_model, **options)
