"""The options that spread ``predict`` and ``explain-and-classify`` over a cluster, and resuming them."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sarcasm_suite._utils.notices import log
from sarcasm_suite.cli._arguments import Parser
from sarcasm_suite.pipeline.jobs.kept import KeptAnswers, keeping_answers, kept_path


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--devices", type=int, metavar="N", help="GPUs or processes here; --scheduler ADDRESS joins a Dask cluster"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help=argparse.SUPPRESS)


@contextmanager
def resumable(out: str | None) -> Iterator[KeptAnswers | None]:
    """Yield where the answers for an output are kept. If the block is stopped, say how to carry on."""
    if not out:
        yield None
        return
    try:
        with keeping_answers(Path(out)) as kept:
            yield kept
    except (KeyboardInterrupt, SystemExit):  # the second is SIGTERM's
        if (path := kept_path(Path(out))).exists():
            log.info(f"Stopped. To carry on, run the same command again: the answers so far are in {path}.")
        else:
            log.info("Stopped before the first answer. To carry on, run the same command again.")
        raise
