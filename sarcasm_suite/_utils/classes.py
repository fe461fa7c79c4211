"""Classes from outside the package, by import path."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from sarcasm_suite.errors import SarcasmError, argument

T = TypeVar("T")


def class_path(found: type) -> str:
    return f"{found.__module__}.{found.__name__}"


def require_trust(name: str, trust_code: bool) -> None:
    """The gate for a class that a stored model or run names."""
    if not trust_code:
        raise SarcasmError(
            f"This model or run names the class {name}, from outside sarcasm_suite, and loading it runs that code. "
            f"Pass {argument('trust_code')} if you trust it."
        )


def import_class(name: str, base: type[T], what: str) -> type[T]:
    """The working folder is searched too."""
    module, _, attribute = name.rpartition(".")
    sys.path.append(here := str(Path.cwd()))
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise SarcasmError(f"The {what} {name} can't be imported, as package.module.Class: {error}.") from error
    finally:
        sys.path.remove(here)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise SarcasmError(f"The {what} {name} isn't a subclass of {base.__name__}.")
    return found
