"""The error that a user can put right, and helpers for wording it."""

import difflib
from collections.abc import Iterable


class SarcasmError(Exception):
    """A mistake in the input, options or environment. The message says what, where, and what to do."""


class MissingModality(SarcasmError):
    """A recipe requires a modality that the data doesn't have."""


def unknown(what: str, name: str, valid: Iterable[str]) -> SarcasmError:
    """An error for a misspelt name that offers the nearest valid one."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0.5)
    advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if len(choices) <= 12:
        advice += f" Choose from: {', '.join(choices)}."
    return SarcasmError(f"Unknown {what} {name!r}.{advice}")


def some(items: Iterable[object], most: int = 10) -> str:
    """List the first few items, and count the rest."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def require_positive(**options: float | None) -> None:
    """Refuse options that are set to zero or less."""
    for name, value in options.items():
        if value is not None and value <= 0:
            raise SarcasmError(f"{name} must be above 0, not {value}.")


def require_share(**options: float) -> None:
    """Refuse options that are outside 0 to 1."""
    for name, value in options.items():
        if not 0 <= value <= 1:
            raise SarcasmError(f"{name} is a share from 0 to 1, not {value}.")


def require_dropout(**options: float) -> None:
    """Refuse dropout rates that are no share, or that drop everything."""
    require_share(**options)
    for name, value in options.items():
        if value == 1:
            raise SarcasmError(f"{name} must be below 1, or nothing is left to learn from.")
