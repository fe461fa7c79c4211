"""Checks of the files that a record names, made before any of them is needed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.records import Box, Dialogue, Post, Record


def check_files(record: Record, repairs: Counter[str], allow_missing_pictures: bool = False) -> Record:
    """Return the record with its boxes inside its picture, or raise ``ValueError`` with the cause."""
    if isinstance(record, Dialogue):
        for name, path in (("audio", record.audio), ("video", record.video)):
            if path is not None and not path.is_file():
                raise ValueError(f"the {name} file {path} is missing")
        return record
    if record.image is None:
        return record
    image = _locate(record.image)
    if image is not None:
        return _check_picture(replace(record, image=image), image, repairs)
    if not allow_missing_pictures:
        remedy = f"{argument('allow_missing_pictures')} uses the text alone"
        raise ValueError(f"the picture {record.image} is missing ({remedy})")
    repairs["Posts used without their missing picture"] += 1
    return replace(record, image=None)


def _locate(image: Path) -> Path | None:
    spellings = (image, image.with_suffix(image.suffix.upper()), image.with_suffix(image.suffix.lower()))
    return next((path for path in spellings if path.is_file()), None)


def _check_picture(post: Post, image: Path, repairs: Counter[str]) -> Post:
    from sarcasm_suite.io.pictures import load_picture

    try:
        _, (width, height) = load_picture(image, at_least=1)  # decoding is the only way to find a cut-off file
    except SarcasmError as error:
        raise ValueError(str(error)) from None
    if not post.boxes:
        return post
    boxes: list[Box] = []
    for box in post.boxes:
        left, top, right, bottom = box.box
        inside = replace(box, box=(max(left, 0), max(top, 0), min(right, width), min(bottom, height)))
        if box.area and not inside.area:
            raise ValueError(f"the box {list(box.box)} lies outside its picture of {width} × {height} pixels")
        if inside.area < box.area:
            repairs["Boxes trimmed to their picture"] += 1
        boxes.append(inside if box.area else box)
    return replace(post, boxes=boxes)
