"""The user's choice of a cluster."""

from typing import NamedTuple

from sarcasm_suite._utils.extras import require
from sarcasm_suite.errors import SarcasmError, argument, require_positive


class Workers(NamedTuple):
    """Either a number of ``devices`` on this machine, or the address of a Dask ``scheduler``."""

    devices: int = 0
    scheduler: str | None = None


def choose_workers(devices: int | None, scheduler: str | None) -> Workers | None:
    """Check the two options. Without either there is no cluster.

    Raises:
        SarcasmError: Both are given, one has no usable value, or Dask isn't installed.
    """
    if devices is None and scheduler is None:
        return None
    if devices is not None and scheduler is not None:
        raise SarcasmError(
            f"{argument('devices', None)} starts a cluster here, and {argument('scheduler', None)} joins one. Give one."
        )
    if not isinstance(devices, int | None):
        raise SarcasmError(f"{argument('devices', None)} is a number of workers, not {devices!r}.")
    if devices is None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise SarcasmError(f"{argument('scheduler', None)} is an address such as tcp://host:8786, not {scheduler!r}.")
    require_positive(devices=devices)
    require("cluster", "distributed", "cryptography")
    return Workers(devices or 0, scheduler)
