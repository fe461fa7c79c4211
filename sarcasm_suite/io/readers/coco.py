"""COCO's layout of pictures and boxes."""

from collections.abc import Sequence

from sarcasm_suite.records import Fields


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
