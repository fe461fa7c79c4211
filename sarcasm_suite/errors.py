"""The error that a user can put right, and helpers for wording it."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeAlias

Caller: TypeAlias = Literal["python", "command", "http", "page"]

CALLER: ContextVar[Caller] = ContextVar("caller", default="python")


class SarcasmError(Exception):
    """A mistake in the input, options or environment. The message says what, where, and what to do."""


class MissingModality(SarcasmError):
    """A recipe requires a modality that the data doesn't have."""


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    """Make the messages of this block name options as this caller gives them."""
    token = CALLER.set(caller)
    try:
        yield
    finally:
        CALLER.reset(token)


def argument(name: str, value: str | bool | None = True) -> str:
    """Spell an option as the caller gives it: a flag, a Python argument, a query parameter or a control on the page.

    Args:
        name: The option's name in Python.
        value: What to set it to. True switches it on, and None only names it. That of ``columns`` is ``FIELD=NAME``.
    """
    caller = CALLER.get()
    if caller == "command":
        flag = f"--{name.replace('_', '-')}"
        return f"{flag} {value}" if isinstance(value, str) else flag
    if caller == "page":
        control = f"“{name.replace('_', ' ').capitalize()}”"
        if isinstance(value, str):
            return f"{value} in the box {control}"
        return f"a tick at {control}" if value else f"the box {control}"
    if value is None:
        return f"`{name}`"
    if caller == "http":
        return f"?{name}={'true' if value is True else value}"
    if name == "columns" and isinstance(value, str):
        field, _, column = value.partition("=")
        return f'columns={{"{field}": "{column}"}}'
    return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"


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


def requiring(holds: Callable[[float], bool], rule: str) -> Callable[..., None]:
    """A check that takes options by name, and refuses those that are set and break the rule."""

    def check(**options: float | None) -> None:
        for name, value in options.items():
            if value is not None and not holds(value):
                raise SarcasmError(f"{name} {rule}, not {value}.")

    return check


def at_least(lowest: int) -> Callable[..., None]:
    return requiring(lambda value: value >= lowest, f"must be at least {lowest}")


require_positive = requiring(lambda value: value > 0, "must be above 0")
require_share = requiring(lambda value: 0 <= value <= 1, "is a share from 0 to 1")
require_dropout = requiring(lambda value: 0 <= value < 1, "must be below 1 and at least 0")
