"""A user's own feature arrays."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sarcasm_suite.errors import SarcasmError


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".safetensors")


def load_array(path: Path, modality: str) -> np.ndarray:
    """Read [frame, feature] from a .npy file, or from a safetensors file's only tensor or the modality's."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        if path.suffix.lower() == ".npy":
            return as_frames(np.load(path, allow_pickle=False), path)
        tensors = load_file(path)
    except (OSError, ValueError, EOFError, SafetensorError) as error:
        raise SarcasmError(f"{path} isn't a readable array of numbers ({error})") from None
    if modality not in tensors and len(tensors) != 1:
        raise SarcasmError(f"{path} must hold one tensor, or one named {modality!r}")
    return as_frames(tensors.get(modality, next(iter(tensors.values()))).float().numpy(), path)


def as_frames(values: ArrayLike, source: object) -> np.ndarray:
    """Return finite float32 [frame, feature]. A vector is one frame, and a wrapping axis of one is dropped."""
    with np.errstate(over="ignore"):
        array = np.asarray(values, np.float32)
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim not in (1, 2):
        raise SarcasmError(f"{source} has the shape {array.shape}, and frames × features is needed")
    if not np.isfinite(array).all():
        raise SarcasmError(f"{source} holds NaN or infinity")
    return np.atleast_2d(array) if array.size else np.zeros((0, 0), np.float32)
