"""A post's picture, made small enough to stand in a page, with its boxes and its attention."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from sarcasm_suite.io.pictures import load_picture
from sarcasm_suite.records import Box

_RED = (240, 30, 20)


class Outline(NamedTuple):
    """A box, in percent of the picture's width and height."""

    left: float
    top: float
    width: float
    height: float
    score: float | None
    is_gold: bool


class Figure(NamedTuple):
    """A JPEG in base64, and what is drawn on it."""

    jpeg: str
    size: tuple[int, int]
    outlines: list[Outline]
    caption: str


def figures(
    source: Image.Image | Path, boxes: Sequence[Box], gold: Sequence[Box], heat: list[list[float]] | None, side: int
) -> list[Figure]:
    """Return the picture with its boxes and, if there is ``heat``, the picture under that text-to-image attention.

    Raises:
        SarcasmError: The picture can't be opened.
    """
    picture, full_size = load_picture(source, at_least=side)
    picture.thumbnail((side, side))
    outlines = [_outline(box, full_size, is_gold=True) for box in gold]
    outlines += [_outline(box, full_size, is_gold=False) for box in boxes]
    shown = [Figure(_jpeg(picture), picture.size, outlines, "red: predicted; dashed green: gold" if gold else "")]
    if heat:
        shown.append(Figure(_jpeg(_under_heat(picture, heat)), picture.size, [], "text to image"))
    return shown


def _outline(box: Box, size: tuple[int, int], is_gold: bool) -> Outline:
    left, top, right, bottom = (100 * edge / whole for edge, whole in zip(box.box, size * 2, strict=True))
    return Outline(left, top, right - left, bottom - top, box.score, is_gold)


def _under_heat(picture: Image.Image, heat: list[list[float]]) -> Image.Image:
    strength = (np.array(heat) - np.min(heat)) / (np.max(heat) or 1)
    mask = Image.fromarray((255 * strength).astype(np.uint8)).resize(picture.size, Image.Resampling.BICUBIC)
    return Image.composite(Image.new("RGB", picture.size, _RED), picture.convert("L").convert("RGB"), mask)


def _jpeg(picture: Image.Image) -> str:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=70)
    return base64.b64encode(encoded.getvalue()).decode()
