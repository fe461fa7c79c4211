"""The error that a user can put right, and helpers for wording it."""

import difflib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Literal, TypeAlias

Caller: TypeAlias = Literal["python", "command", "http", "page"]

CALLER: ContextVar[Caller] = ContextVar("caller", default="python")

# What a request or the page can set. Every other option is given when the server starts.
_REQUEST_OPTIONS = ("columns", "turns", "speaker", "encoding", "skip_invalid")


class SarcasmError(Exception):
    """A mistake in the input, options or environment. The message says what, where, and what to do."""


class ColumnsUnclear(SarcasmError):
    """It isn't clear which column of a table holds the text. ``header`` has the names that there are to choose from."""

    def __init__(self, message: str, header: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.header = list(header)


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


def pass_on_caller() -> Callable[[], object]:
    """Return what a new thread calls first, so that its messages name options as this thread's do."""
    return partial(CALLER.set, CALLER.get())


def argument(name: str, value: str | float | list[str] | list[int] | None = True) -> str:
    """Spell an option as the caller gives it: a flag, a Python argument, a query parameter or a control on the page.

    An option that a request can't set is a flag to a server's callers too, since the server was started with it.

    Args:
        name: The option's name in Python. One that belongs to a model, a datamodule, a Trainer or an LLM has that
            section before it, as in ``model.lr``, ``data.batch_size``, ``trainer.devices`` and ``llm.url``.
        value: What to set it to. True switches it on, and None only names it. That of ``columns`` is ``FIELD=NAME``.
    """
    caller = CALLER.get()
    if caller == "python":
        return _as_python_argument(name, value)
    if caller == "command" or name not in _REQUEST_OPTIONS:
        return _as_flag(name, value)
    if caller == "page":
        return _as_control(name, value)
    return f"`{name}`" if value is None else f"?{name}={'true' if value is True else value}"


def config_key(name: str) -> str:
    """Spell a dotted key of a run's config: as its flag, or in Python as it stands in the config."""
    return by_caller(f"--{name}", python=name)


def by_caller(command: str, *, python: str) -> str:
    """Choose between two wordings, where the remedy in Python is another than on the command line."""
    return python if CALLER.get() == "python" else command


def _as_flag(name: str, value: object) -> str:
    is_config_key = "." in name and not name.startswith("llm.")
    flag = f"--{name}" if is_config_key else f"--{name.replace('_', '-').replace('.', '-')}"
    if value is None or (value is True and not is_config_key):
        return flag
    if isinstance(value, list):
        return f"{flag} '[{', '.join(map(str, value))}]'"
    return f"{flag} {str(value).lower() if isinstance(value, bool) else value}"


def _as_control(name: str, value: object) -> str:
    if name == "columns":
        field = value.partition("=")[0] if isinstance(value, str) else ""
        label = {"text": "Text", "speaker": "Speaker", "dialogue_id": "Conversation"}.get(field)
        return f"the drop-down “{label}”" if label else "the drop-downs above the rows"
    label = "Skip broken rows" if name == "skip_invalid" else name.replace("_", " ").capitalize()
    if isinstance(value, str):
        return f"{value} in the box “{label}”"
    return f"a tick at “{label}”" if value else f"the box “{label}”"


def _as_python_argument(name: str, value: object) -> str:
    name = name.rpartition(".")[2]
    if value is None:
        return f"`{name}`"
    if name == "columns" and isinstance(value, str):
        field, _, column = value.partition("=")
        return f'columns={{"{field}": "{column}"}}'
    if isinstance(value, str):
        return f'{name}="{value}"'
    return f"{name}={json.dumps(value) if isinstance(value, list) else value}"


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
