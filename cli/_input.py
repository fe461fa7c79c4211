"""The input of ``predict`` and ``explain-and-classify``, and where their results go."""

import argparse
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sarcasm_suite._utils.notices import count, track
from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, reader
from sarcasm_suite.cli._live import Arriving
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import located, make_dialogue, make_post
from sarcasm_suite.io.writers.workbook_limits import check_inputs
from sarcasm_suite.records import Broken, Dialogue, Findings, Record
from sarcasm_suite.report.about import About

if TYPE_CHECKING:
    from sarcasm_suite.core import Streaming
    from sarcasm_suite.report.pages import ReportRows


def add_arguments(parser: Parser) -> None:
    parser.add_argument("input", nargs="?", metavar="INPUT", help="a file, a data set folder, or - for standard input")
    parser.add_argument("--text", help="one post, or `Name: words` lines, in place of INPUT")
    parser.add_argument("--image", metavar="FILE", help="goes with --text, as do --audio FILE and --video FILE")
    for name in ("audio", "video"):
        parser.add_argument(f"--{name}", help=argparse.SUPPRESS)
    parser.add_argument("--split", help="only this split of INPUT")
    parser.add_argument("--out", metavar="FILE", help=".jsonl, .json, .csv, .tsv, .xlsx, .parquet, .srt or .vtt")
    parser.add_argument("--report", metavar="FILE.html", help="also write the results as a page")
    parser.add_reading()
    parser.add_loading()


def check(args: argparse.Namespace) -> None:
    if (args.input is None) == (args.text is None):
        raise SarcasmError("Give either INPUT (a file, a folder, or - for standard input) or --text.")
    if args.text is None and (args.image or args.audio or args.video):
        raise SarcasmError("--image, --audio and --video go with --text. In a file, each record names its own.")
    for name in ("columns", "encoding", "split"):
        if args.text is not None and getattr(args, name):
            raise SarcasmError(f"--{name} goes with a file, and not with --text.")
    check_outputs(args.out, args.report, args.input)


def run(args: argparse.Namespace, model: "Streaming", about: About, episode: Dialogue | None = None) -> None:
    """Give the input, or the episode that was read from it, to a predictor or a pipeline, and deliver its results."""
    about.models = model.models
    if episode:
        about.reading = f"{count(len(episode.turns), 'turn')} of {Path(args.input).name}."
    with ExitStack() as stack:  # which clears a progress bar before anything else is said
        for batch in [[episode]] if episode else stack.enter_context(_batches(args, model, about)):
            results: Iterable[Record] = model.stream(batch, args.skip_invalid)
            if episode and args.out:
                results = stack.enter_context(track(results, "Predicting", len(episode.turns)))
            if getattr(args, "themes", False):
                from sarcasm_suite.pipeline.themes import SentenceEncoder, with_themes

                results = with_themes(results, SentenceEncoder(args.device))
            if args.report:
                from sarcasm_suite.report.pages import prediction_report

                with prediction_report(Path(args.report), about) as rows:
                    kept = _reported(results, rows, getattr(args, "only_sarcastic", False))
                    _output.emit(kept, args.out, threshold=about.threshold)
            else:
                _output.emit(results, args.out, threshold=about.threshold)
            sys.stdout.flush()


def _reported(results: Iterable[Record], rows: "ReportRows", only_sarcastic: bool) -> Iterator[Record]:
    """Yield the results that are wanted. The report shows those, and counts the rest in its rates."""
    for result in results:
        if only_sarcastic and result.sarcastic is False:
            rows.count(result)
        else:
            yield rows.add(result)


@contextmanager
def _batches(
    args: argparse.Namespace, model: "Streaming", about: About
) -> Iterator[Iterable[Iterable[Record | Broken]]]:
    """One batch: the input as a stream, after a first pass that reports every broken record. Live input has many."""
    if args.text is not None:
        yield [[replace(_typed(args, model), id="1")]]
        return
    source, findings = replace(reader(args, model.kind), tasks=model.tasks, keep_rows=True), Findings()
    with ExitStack() as stack:
        needs_every_row = args.out or args.report or args.split or getattr(args, "themes", False)
        if args.input == "-" and not needs_every_row and _can_pause():
            arriving = Arriving(Path(stack.enter_context(TemporaryDirectory())) / "input", source)
            if arriving.is_live():
                yield arriving.batches()
                return
            path = arriving.spool
        else:
            path = stack.enter_context(located(args.input))
        total = sum(1 for _ in source.scan(path, args.split, findings))
        source.settle(findings, args.input)
        if args.out and Path(args.out).suffix.lower() == ".xlsx":
            check_inputs(model.chosen(source.scan(path, args.split, Findings()), Counter()))
        about.reading = findings.summary()
        stream = source.scan(path, args.split, Findings())
        table_shows_progress = sys.stdout.isatty() and not args.out and not getattr(args, "themes", False)
        yield [stream if table_shows_progress else stack.enter_context(track(stream, "Predicting", total))]


def _typed(args: argparse.Namespace, model: "Streaming") -> Record:
    if model.kind == "posts":
        if args.audio or args.video:
            raise SarcasmError("This model reads posts, which have no audio or video.")
        return make_post(args.text, args.image)
    if args.image and "targets" not in model.models:
        raise SarcasmError("This model reads dialogues, which have no image.")
    # A shell makes real line breaks awkward, so a typed \n serves too.
    dialogue = make_dialogue(args.text.replace("\\n", "\n"), audio=args.audio, video=args.video)
    return replace(dialogue, image=make_post("", args.image).image) if args.image else dialogue


def _can_pause() -> bool:
    try:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except OSError:  # it is no file of the system's
        return False
