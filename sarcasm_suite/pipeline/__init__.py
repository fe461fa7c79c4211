"""Trained models at work: loading one, and running several together.

The names in ``__init__.pyi`` are imported on first use, so that a server that only reviews doesn't import torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
