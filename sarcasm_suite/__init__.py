"""Find what sarcasm mocks (MSTI), explain what it means (MOSES), and classify it.

The names in ``__init__.pyi`` are imported on first use, so that ``import sarcasm_suite`` doesn't import torch.
"""

import lazy_loader

from sarcasm_suite._utils.network import stop_telemetry

stop_telemetry()

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
