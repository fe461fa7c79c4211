"""doccano's exports of classes and spans."""

from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.records import Fields

_KEYS = ("label", "labels", "entities")


def translate(item: Fields, source: Source) -> Fields:
    """Return the item with doccano's annotations in our fields. Any other item comes back as it is."""
    key = next((key for key in _KEYS if isinstance(item.get(key), list)), None)
    if key is None or not item.keys() & {"text", "data"}:
        return item
    marks, rest = item[key], {name: value for name, value in item.items() if name != key}
    if "text" not in rest and isinstance(rest["data"], str):
        rest["text"] = rest.pop("data")
    if not marks:  # doccano writes the same for a post with no target and for one that nobody has looked at
        source.repairs[f"Records whose {key} is an empty list, read as not annotated"] += 1
        return rest
    if all(isinstance(mark, list) and len(mark) == 3 for mark in marks):
        spans = [{"start": start, "end": end, "label": name} for start, end, name in marks]
        if key == "entities":  # spaCy's layout, which counts characters
            return rest | {"targets": spans}
    elif all(isinstance(mark, dict) and "start_offset" in mark for mark in marks):
        spans = [{"start": mark["start_offset"], "end": mark["end_offset"], "label": mark["label"]} for mark in marks]
    elif key != "entities" and len(marks) == 1 and isinstance(marks[0], str):
        return rest | {"label": marks[0]}
    else:
        return item
    return rest | {"targets": _in_characters(spans, rest.get("text"))}


def from_utf_16(span: Fields, text: object) -> Fields | None:
    """Return a span whose offsets a browser counted, in which an emoji is two, with offsets that count characters.

    None means that they can't have been counted so.
    """
    if not isinstance(text, str):
        return None
    units, places = 0, {0: 0}
    for place, character in enumerate(text, 1):
        units += 1 + (ord(character) > 0xFFFF)
        places[units] = place
    if not all(isinstance(span[side], int) and span[side] in places for side in ("start", "end")):
        return None
    return span | {"start": places[span["start"]], "end": places[span["end"]]}


def _in_characters(spans: list[Fields], text: object) -> list[Fields]:
    """Spans that a script wrote for doccano count characters already, and would then cut words in two."""
    converted = [moved for span in spans if (moved := from_utf_16(span, text))]
    if not isinstance(text, str) or len(converted) < len(spans):
        return spans
    is_from_script = all(_is_whole(span, text) for span in spans) and not all(_is_whole(one, text) for one in converted)
    return spans if is_from_script else converted


def _is_whole(span: Fields, text: str) -> bool:
    start, end = span["start"], span["end"]
    cuts_a_word = any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (start, end))
    return end <= len(text) and text[start:end] == text[start:end].strip() and not cuts_a_word
