"""Pictures as they are displayed: upright, RGB, 8 bits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps

from sarcasm_suite._utils import limits
from sarcasm_suite.errors import SarcasmError

PictureSource: TypeAlias = str | Path | io.BytesIO | Image.Image | np.ndarray

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_SIDEWAYS = {5, 6, 7, 8}  # the EXIF orientations that swap width and height


def load_picture(source: PictureSource, at_least: int | None = None) -> tuple[Image.Image, tuple[int, int]]:
    """Return the picture and its displayed (width, height).

    With ``at_least``, a JPEG file is decoded at the smallest scale that keeps both sides that long.
    """
    with _opened(source) as picture:
        size = _displayed_size(picture)
        if at_least and isinstance(source, str | Path):
            picture.draft("RGB", (at_least, at_least))
        return _to_rgb(ImageOps.exif_transpose(picture)), size


def picture_size(source: PictureSource) -> tuple[int, int]:
    """The displayed (width, height), read from the header alone."""
    with _opened(source) as picture:
        return _displayed_size(picture)


@contextmanager
def _opened(source: PictureSource) -> Iterator[Image.Image]:
    if not isinstance(source, str | Path | io.BytesIO):
        yield _within_limit(source if isinstance(source, Image.Image) else _from_array(np.asarray(source)), "")
        return
    name = "" if isinstance(source, io.BytesIO) else f" {source}"
    try:
        with Image.open(source, formats=_FORMATS) as picture:
            yield _within_limit(picture, name)
    except FileNotFoundError:
        raise SarcasmError(f"the picture{name} is missing") from None
    except Image.DecompressionBombError:
        raise SarcasmError(f"the picture{name} is over the limit of {limits.PICTURE_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise SarcasmError(
            f"the picture{name} can't be read ({error if name else 'it is cut off, or no picture'})"
        ) from None


def _within_limit(picture: Image.Image, name: str) -> Image.Image:
    if picture.width * picture.height > limits.PICTURE_PIXELS:
        raise SarcasmError(f"the picture{name} is over the limit of {limits.PICTURE_PIXELS:,} pixels")
    return picture


def _displayed_size(picture: Image.Image) -> tuple[int, int]:
    sideways = picture.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    sideways &= picture.format != "TIFF"  # whose size Pillow has already turned
    return (picture.height, picture.width) if sideways else picture.size


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[0] in (1, 3, 4) and array.shape[2] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise SarcasmError(f"a picture array must be height × width with 1, 3 or 4 channels, not {array.shape}")
    top = 65535 if array.dtype == np.uint16 else 1 if array.dtype.kind in "fb" and array.max() <= 1 else 255
    if not (array.min() >= 0 and array.max() <= top):
        raise SarcasmError("a picture array must hold values from 0 to 1, or from 0 to 255")
    return Image.fromarray(np.rint(array * (255 / top)).astype(np.uint8))


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16 bits instead of scaling them
        picture = _from_array(np.asarray(picture).clip(0, 65535).astype(np.uint16))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
