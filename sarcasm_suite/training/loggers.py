"""``--trainer.logger``: any Lightning logger, beside the run's own CSV log."""

import inspect
from pathlib import Path

from pytorch_lightning import loggers

from sarcasm_suite._utils.classes import import_class
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError, unknown

LOCAL = (None, "csv", "tensorboard")  # those that a stored config may name without --trust-code
_NAMED = {name.removesuffix("Logger").lower(): name for name in loggers.__all__ if name != "Logger"}


def make_loggers(folder: Path, name: str | None, options: JsonObject | None) -> list[loggers.Logger]:
    own = loggers.CSVLogger(folder, "logs", flush_logs_every_n_steps=20)
    if name in (None, "csv"):
        return [own]
    if name not in _NAMED and "." not in name:
        raise unknown("logger", name, _NAMED)
    found = import_class(f"{loggers.__name__}.{_NAMED[name]}" if name in _NAMED else name, loggers.Logger, "logger")  # type: ignore[type-abstract]
    place = {"save_dir": str(folder / "logs")} if "save_dir" in inspect.signature(found).parameters else {}
    try:
        return [own, found(**place | dict(options or {}))]
    except ImportError as error:
        raise SarcasmError(f"The logger {name} needs a package: {' '.join(str(error).split())}") from None
