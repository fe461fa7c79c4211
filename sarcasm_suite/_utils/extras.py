"""Optional parts of the package."""

import os
from importlib.util import find_spec

from sarcasm_suite.errors import SarcasmError


def require(extra: str, *modules: str) -> None:
    if "onnxruntime" in modules:  # which reports its use to its makers, unless it is told so before its import
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if missing := [name for name in modules if find_spec(name) is None]:
        raise SarcasmError(
            f"This needs {' and '.join(missing)}. Install with: pip install 'sarcasm-suite[{extra}]' "
            f"(in a clone, pip install '.[{extra}]')"
        )
