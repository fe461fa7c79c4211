"""The input of ``predict`` and ``explain-and-classify``, and where their results go."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.notices import track
from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, reader
from sarcasm_suite.data import Broken, Findings, Kind, located, make_dialogue, make_post
from sarcasm_suite.errors import SarcasmError


def add_arguments(parser: Parser) -> None:
    parser.add_argument("input", nargs="?", metavar="INPUT", help="a file, a data set folder, or - for standard input")
    parser.add_argument("--text", help="one post, or `Name: words` lines, in place of INPUT")
    for name in ("image", "audio", "video"):
        parser.add_argument(f"--{name}", metavar="FILE", help="goes with --text")
    parser.add_argument("--split", help="only this split of INPUT")
    parser.add_argument("--out", metavar="FILE", help=".jsonl, .json, .csv, .tsv or .xlsx")
    parser.add_argument("--report", metavar="FILE.html", help="also write the results as a page")
    parser.add_reading()
    parser.add_loading()


def check(args: argparse.Namespace) -> None:
    if (args.input is None) == (args.text is None):
        raise SarcasmError("Give either INPUT (a file, a folder, or - for standard input) or --text.")
    if args.text is None and (args.image or args.audio or args.video):
        raise SarcasmError("--image, --audio and --video go with --text. In a file, each record names its own.")
    check_outputs(args.out, args.report, args.input)


@contextmanager
def records(args: argparse.Namespace, kind: Kind, tasks: tuple[str, ...]) -> Iterator[Iterable[Any]]:
    """The input as a stream, after a first pass that reports every broken record."""
    if args.text is not None:
        if (args.audio or args.video) if kind == "posts" else args.image:
            raise SarcasmError(
                f"This model reads {kind}, which have no {'audio or video' if kind == 'posts' else 'image'}."
            )
        if kind == "posts":
            yield [replace(make_post(args.text, args.image), id="1")]
        else:  # a shell makes real line breaks awkward, so a typed \n serves too
            yield [replace(make_dialogue(args.text.replace("\\n", "\n"), audio=args.audio, video=args.video), id="1")]
        return
    source, findings = replace(reader(args, kind), tasks=tasks), Findings()
    with located(args.input) as path:
        sound = sum(not isinstance(item, Broken) for item in source.scan(path, args.split, findings))
        source.settle(findings, sound, args.input)
        stream = source.scan(path, args.split, Findings())
        table_shows_progress = sys.stdout.isatty() and not args.out
        yield stream if table_shows_progress else track(stream, "Predicting", sound + len(findings.broken))


def deliver(args: argparse.Namespace, results: Iterable[Any], title: str) -> None:
    if not args.report:
        _output.emit(results, args.out)
        return
    from sarcasm_suite.report.pages import prediction_report

    with prediction_report(Path(args.report), title) as add:
        _output.emit(map(add, results), args.out)
