"""The public data sets. Each module is one set, named as the module is, and defines its ``DATA_SET``."""

import pkgutil
from importlib import import_module

from sarcasm_suite.datasets._base import CONTEXT_TURNS, DataSet, Entry, Layout

__all__ = ["CONTEXT_TURNS", "DATA_SETS", "DataSet", "Entry", "Layout"]

DATA_SETS: dict[str, DataSet] = {
    module.name.replace("_", "-"): import_module(f"{__name__}.{module.name}").DATA_SET
    for module in pkgutil.iter_modules(__path__)
    if not module.name.startswith("_")
}
