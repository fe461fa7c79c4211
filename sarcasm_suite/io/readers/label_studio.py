"""Label Studio's exports, in full and as JSON-MIN."""

import cmath
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from sarcasm_suite.io.readers.doccano import from_utf_16
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields, names

_SEVERAL = "Label Studio tasks with several annotations, of which the last is read"
_BOX = {"x", "y", "width", "height"}


def is_task(item: Fields) -> bool:
    """Tell a task of the full export."""
    return isinstance(item.get("data"), dict) and isinstance(item.get("annotations"), list)


def has_regions(item: Fields) -> bool:
    """Tell a row of JSON-MIN that marks spans or boxes."""
    return any(map(_are_regions, item.values()))


def replaced_annotations(items: Sequence[object], source: Source) -> set[int]:
    """Return the places of those rows of JSON-MIN for whose task a later annotation follows."""
    places: dict[str, list[int]] = {}
    for place, item in enumerate(items):
        if isinstance(item, dict) and {"id", "annotation_id", "annotator"} <= item.keys():
            places.setdefault(str(item["id"]), []).append(place)
    source.repairs[_SEVERAL] += sum(len(own) > 1 for own in places.values())
    return {place for own in places.values() for place in own[:-1]}


def as_task(item: Fields) -> Fields | None:
    """Return a task as it is, a row of JSON-MIN as a task, and None for anything else."""
    if is_task(item):
        return item
    if "targets" in item or "boxes" in item:
        return None
    if not has_regions(item) and not {"annotation_id", "annotator"} <= item.keys():
        return None
    data, results = {}, []
    for name, value in item.items():
        if _are_regions(value):
            results += [region | {"type": "labels", "from_name": name, "value": region} for region in value]
        elif isinstance(value, dict) and value.keys() == {"choices"}:
            results.append({"type": "choices", "from_name": name, "value": value})
        else:
            data[name] = value
    is_annotated = results or item.get("annotation_id")
    return {"id": item.get("id"), "data": data, "annotations": [{"result": results}] if is_annotated else []}


def tools_used(items: Iterable[Fields]) -> set[str]:
    """Return which of ``targets`` and ``boxes`` a project marks. A task with none of those is annotated as none."""
    results = (result for task in filter(None, map(as_task, items)) for result in _results(task) or ())
    return {"targets", "boxes"}.intersection(map(_field_of, results))


def translate(task: Fields, source: Source, tools: set[str]) -> Fields:
    """Return a task's data, with its last annotation in our fields."""
    fields = {"id": task.get("id")} | task["data"]
    text = None
    for name, value in fields.items():
        field = names.field_for(name, source.columns)
        text = value if field == "text" else text
        if field in ("image", "audio", "video") and isinstance(value, str):
            fields[name] = _local_path(value, source)
    if (results := _results(task)) is None:
        return fields
    source.repairs[_SEVERAL] += len(task["annotations"]) > 1
    fields |= {name: [] for name in sorted(tools)}
    for result in results:
        field, value, name = _field_of(result), result.get("value", {}), result.get("from_name", "label")
        if field in ("targets", "boxes"):
            size = (result["original_width"], result["original_height"]) if field == "boxes" else None
            region = _corners(value, *size) if size else _span(value, text)
            if region not in fields.setdefault(field, []):  # a region and its separate label both have the place
                fields[field].append(region)
        elif field == "labels":
            fields[f"labels.{name}"] = value["choices"][0] if len(value["choices"]) == 1 else value["choices"]
        elif field == "notes":
            fields[name] = "\n".join(value["text"])
        else:
            source.repairs[f"Label Studio results of the type {result.get('type')}, which are left out"] += 1
    return fields


def _are_regions(value: object) -> bool:
    if not isinstance(value, list) or not value or not all(isinstance(each, dict) for each in value):
        return False
    return all({"start", "end", "labels"} <= each.keys() or "original_width" in each for each in value)


def _field_of(result: Fields) -> str | None:
    """Return what a result holds. Choices and notes about one region say nothing of the whole task."""
    kind, value = result.get("type"), result.get("value")
    keys = set(value) if isinstance(value, dict) else set()
    if kind in ("rectangle", "rectanglelabels") or (kind == "labels" and keys >= _BOX):
        return "boxes"
    if keys & {"x", "points", "rle"}:
        return None
    if kind == "labels":
        return "targets"
    return None if "start" in keys else {"choices": "labels", "textarea": "notes"}.get(str(kind))


def _span(value: Fields, text: object) -> Fields:
    """Older versions count offsets as a browser does."""
    span = {key: value.get(key) for key in ("start", "end", "text")}
    moved = from_utf_16(span, text)
    if moved and isinstance(text, str) and text[span["start"] : span["end"]] != span["text"]:
        return moved if text[moved["start"] : moved["end"]] == span["text"] else span
    return span


def _results(task: Fields) -> list[Fields] | None:
    """Those of the last annotation that wasn't skipped."""
    done = [each for each in task["annotations"] if isinstance(each, dict) and not each.get("was_cancelled")]
    results = done[-1].get("result") if done else None
    return [each for each in results if isinstance(each, dict)] if isinstance(results, list) else None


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
