"""The entry point. A subcommand's module is imported only when it runs, so that help never waits for torch."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sarcasm_suite import __version__
from sarcasm_suite._utils.notices import printable
from sarcasm_suite.cli import _process
from sarcasm_suite.errors import SarcasmError, called_from, unknown

COMMANDS = {
    "explain-and-classify": "label sarcasm, sentiment, emotion and humour; explain sarcasm and find its target",
    "predict": "run one trained model on your posts or dialogues",
    "serve": "the same in a browser and over HTTP, and review of the results",
    "models": "list the trained models that come with the package, or download them",
    "fit": "train MOSES, MSTI or an affect classifier",
    "test": "score a trained model on a split, beside simple baselines",
    "export": "write a model as a folder that loads offline",
    "push": "upload a model and its card to the Hugging Face hub",
    "demo": "train small models on the bundled sample and show what they do",
    "score": "score a prediction file, from any model, against gold data",
    "rate": "make blind sheets on which people rate explanations, and sum them up",
    "baseline": "write a simple baseline's predictions",
    "study": "run configs over seeds, and write one table",
    "features": "compute pronunciation, audio and video features ahead of time",
    "data": "fetch, check, convert, split or build data sets",
}

_HELP = """\
example: sarcasm explain-and-classify --text 'Oh good. Rain again.'

usage: sarcasm COMMAND [options]

Find what sarcasm mocks, explain what it means, and classify it.

{commands}

`sarcasm COMMAND --help` gives a command's options. --debug shows tracebacks and library warnings."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a mistake that the user can put right."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    debug = "--debug" in arguments
    command, *rest = [argument for argument in arguments if argument != "--debug"] or ["--help"]
    if command in ("-h", "--help", "--version"):
        listing = "\n".join(f"  {name:22}{summary}" for name, summary in COMMANDS.items())
        print(__version__ if command == "--version" else _HELP.format(commands=listing))
        return 0
    try:
        if command not in COMMANDS:
            raise unknown("command", command, COMMANDS)
        with _process.notices(debug), called_from("command"):
            import_module(f"sarcasm_suite.cli.{command.replace('-', '_')}").main(rest)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except Exception as error:
        if debug:
            raise
        expected = isinstance(error, SarcasmError | OSError)
        message = error if expected else f"{type(error).__name__}: {error}\nThis may be a bug. --debug shows where."
        print(f"error: {printable(message)}", file=sys.stderr)
        return 2 if expected else 1
    return 0


def run() -> None:
    _process.configure()
    sys.exit(main())
