"""Process-wide settings. They belong to the command, and importing the library never changes them."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sarcasm_suite._utils.notices import log, printable

_QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}
_SIGNALS = "trainer.connectors.signal_connector"


def configure() -> None:
    gc.set_threshold(50_000)  # importing torch and transformers makes millions of objects, which all stay
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))  # unwinds, so partial files go


class _Notices(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


@contextmanager
def notices(debug: bool) -> Iterator[None]:
    """Show our notices on standard error and, unless debugging, no library's. Only the first process speaks."""
    handler, level, propagate = _Notices(sys.stderr), log.level, log.propagate
    leader = all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"))
    log.addHandler(handler)
    log.setLevel(logging.INFO if leader else logging.ERROR)
    log.propagate = False
    try:
        with warnings.catch_warnings():
            if not debug:
                warnings.simplefilter("ignore")
                for name, value in _QUIET_LIBRARIES.items():
                    os.environ.setdefault(name, value)
                # Lightning sets its own level when it is imported, but a filter stays.
                for name in ("pytorch_lightning", "lightning_fabric"):
                    for part in ("utilities.rank_zero", "utilities.distributed", "accelerators.cuda", _SIGNALS):
                        logging.getLogger(f"{name}.{part}").addFilter(_errors_only)
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


def _errors_only(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR
