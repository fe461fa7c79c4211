"""Exports of doccano and Label Studio, and COCO's layout of boxes."""

import cmath
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields, names

_FIELD_OF_TOOL = {"labels": "targets", "rectanglelabels": "boxes", "rectangle": "boxes"}
_DOCCANO_KEYS = ("label", "labels", "entities")


def is_label_studio(item: Fields) -> bool:
    return isinstance(item.get("data"), dict) and isinstance(item.get("annotations"), list)


def tools_used(items: Iterable[Fields]) -> set[str]:
    """Whether a Label Studio project marks ``targets`` and ``boxes``. If so, a task with none is annotated as none."""
    results = (result for item in items if is_label_studio(item) for result in _results(item) or ())
    return {_FIELD_OF_TOOL[kind] for result in results if (kind := str(result.get("type"))) in _FIELD_OF_TOOL}


def translate(item: Fields, source: Source, tools: set[str]) -> Fields:
    """The item with a tool's annotations in our fields. Any other item comes back as it is."""
    try:
        return _label_studio(item, source, tools) if is_label_studio(item) else _doccano(item, source)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"an annotation is incomplete ({type(error).__name__}: {error})") from None


def is_coco(content: Fields) -> bool:
    return all(isinstance(content.get(name), list) for name in ("images", "annotations"))


def coco_posts(content: Fields) -> Sequence[Fields | ValueError]:
    """One post a picture. Its text is the picture's ``text`` or ``caption``, or its caption annotations."""
    try:
        notes: dict[object, list[Fields]] = {picture["id"]: [] for picture in content["images"]}
        for note in content["annotations"]:
            notes[note["image_id"]].append(note)
        posts = []
        for picture in content["images"]:
            own = notes[picture["id"]]
            text = (
                picture.get("text") or picture.get("caption") or " ".join(n["caption"] for n in own if "caption" in n)
            )
            boxes = [[x, y, x + w, y + h] for x, y, w, h in (note["bbox"] for note in own if "bbox" in note)]
            posts.append({"id": picture["id"], "text": text, "image": picture["file_name"], "boxes": boxes})
    except (KeyError, TypeError, ValueError) as error:
        return [ValueError(f"it looks like COCO, but a picture or a box is incomplete ({error!r})")]
    return posts


def _doccano(item: Fields, source: Source) -> Fields:
    key = next((key for key in _DOCCANO_KEYS if isinstance(item.get(key), list)), None)
    if key is None or not item.keys() & {"text", "data"}:
        return item
    marks, rest = item[key], {name: value for name, value in item.items() if name != key}
    if all(isinstance(mark, list) and len(mark) == 3 for mark in marks):
        found: Fields = {"targets": [{"start": start, "end": end, "label": name} for start, end, name in marks]}
    elif all(isinstance(mark, dict) and "start_offset" in mark for mark in marks):
        found = {"targets": [{"start": m["start_offset"], "end": m["end_offset"], "label": m["label"]} for m in marks]}
    elif key != "entities" and len(marks) == 1 and isinstance(marks[0], str):
        found = {"label": marks[0]}
    else:
        return item
    if not marks:  # doccano writes the same for a post with no target and for one that nobody has looked at
        source.repairs[f"Records whose {key} is an empty list, read as not annotated"] += 1
        found = {}
    if "text" not in rest and isinstance(rest["data"], str):
        rest["text"] = rest.pop("data")
    return rest | found


def _results(task: Fields) -> list[Fields] | None:
    """Those of the last annotation that wasn't skipped."""
    done = [each for each in task["annotations"] if isinstance(each, dict) and not each.get("was_cancelled")]
    results = done[-1].get("result") if done else None
    return [each for each in results if isinstance(each, dict)] if isinstance(results, list) else None


def _label_studio(task: Fields, source: Source, tools: set[str]) -> Fields:
    fields = {"id": task.get("id")} | task["data"]
    for name, value in fields.items():
        if names.field_for(name, source.columns) in ("image", "audio", "video") and isinstance(value, str):
            fields[name] = _local_path(value, source)
    if (results := _results(task)) is None:
        return fields
    if len(task["annotations"]) > 1:
        source.repairs["Label Studio tasks with several annotations, of which the last is read"] += 1
    fields |= {name: [] for name in sorted(tools)}
    for result in results:
        kind, value, name = result.get("type"), result["value"], result.get("from_name", "label")
        if kind == "labels":
            fields.setdefault("targets", []).append({key: value.get(key) for key in ("start", "end", "text")})
        elif kind in _FIELD_OF_TOOL:
            fields.setdefault("boxes", []).append(_corners(value, result["original_width"], result["original_height"]))
        elif kind == "choices":
            fields[f"labels.{name}"] = value["choices"][0] if len(value["choices"]) == 1 else value["choices"]
        elif kind == "textarea":
            fields[name] = "\n".join(value["text"])
        else:
            source.repairs[f"Label Studio results of the type {kind}, which are left out"] += 1
    return fields


def _corners(box: Fields, width: float, height: float) -> list[float]:
    """Label Studio gives per cent, and turns a box about its top left corner. This is the upright box around it."""
    origin, turn = complex(box["x"] * width, box["y"] * height), cmath.rect(1, math.radians(box.get("rotation") or 0))
    points = [
        (origin + complex(x, y) * turn) / 100 for x in (0, box["width"] * width) for y in (0, box["height"] * height)
    ]
    across, down = ([round(getattr(point, side), 2) for point in points] for side in ("real", "imag"))
    return [min(across), min(down), max(across), max(down)]


def _local_path(address: str, source: Source) -> str:
    """A file that Label Studio served is looked for beside the export, also without the prefix that uploads get."""
    if not address.startswith("/data/") or not source.follow_paths:
        return address
    url = urlsplit(address)
    path = PurePosixPath(parse_qs(url.query).get("d", [unquote(url.path)])[0])
    places = [str(path).lstrip("/"), path.name, re.sub(r"^[0-9a-f]{8}-", "", path.name)]
    return next((place for place in places if (source.path.parent / place).is_file()), path.name)
