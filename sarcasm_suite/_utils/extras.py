"""Optional parts of the package."""

from importlib.util import find_spec

from sarcasm_suite.errors import SarcasmError


def require(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise SarcasmError(
            f"This needs {' and '.join(missing)}. Install with: pip install 'sarcasm-suite[{extra}]' "
            f"(in a clone, pip install '.[{extra}]')"
        )
