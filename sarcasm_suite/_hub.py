"""Pretrained models by name, with one clear line when they can't be had."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sarcasm_suite.errors import SarcasmError, unknown


class HubError(SarcasmError):
    """A pretrained model can't be found or fetched."""


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except (SarcasmError, MemoryError):
        raise
    except Exception as error:  # hub clients, their transports and the loaders share no base class
        cause = re.split(r"(?<=[a-z])\. |\n", str(error).strip())[0].rstrip(".")
        raise HubError(
            f"Can't load {name!r}: check the name and the connection to the model hub, or give a folder ({cause})."
        ) from error


def check_timm_name(name: str) -> None:
    """Only timm's own registry is accepted, since other sources need the network even to be rebuilt."""
    import timm

    if ":" in name or not timm.is_model(name):
        raise HubError(str(unknown("timm model", name, timm.list_models())))


def timm_model(name: str, pretrained: bool, **options: Any) -> Any:
    import timm

    check_timm_name(name)
    with fetching(name):
        return timm.create_model(name, pretrained=pretrained, **options)
