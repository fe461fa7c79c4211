"""Arguments of a Python call or of ``--text``, to a record, with the checks that a file's records get."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.media_checks import check_files
from sarcasm_suite.records import Dialogue, Kind, Post, Record, as_dialogue, schema

if TYPE_CHECKING:
    from sarcasm_suite.io.pictures import PictureSource

DialogueInput: TypeAlias = str | Sequence[object] | Mapping[str, object] | Dialogue | Post


def make_dialogue(dialogue: DialogueInput, **media: object) -> Dialogue:
    given = {name: str(value) for name, value in media.items() if value is not None}
    if isinstance(dialogue, Dialogue | Post):
        if not given:
            return as_dialogue(dialogue)
        dialogue = replace(as_dialogue(dialogue), row=None).to_dict()
    if not isinstance(dialogue, Mapping):
        if not isinstance(dialogue, Iterable) or isinstance(dialogue, bytes) or hasattr(dialogue, "columns"):
            kind = type(dialogue).__name__
            raise SarcasmError(
                f"One dialogue is text, a list of turns or a record, not a {kind}. predict() takes more."
            )
        dialogue = {"text": dialogue} if isinstance(dialogue, str) else {"turns": list(dialogue)}
    return cast(Dialogue, _checked({**dialogue, **given}, "dialogues"))


def make_post(text: str | Post, image: "PictureSource | None" = None) -> Post:
    """``image`` is a path, a PIL image or an array."""
    from sarcasm_suite.io.pictures import load_picture

    post = text if isinstance(text, Post) else cast(Post, _checked({"text": text}, "posts"))
    if image is None:
        return post
    if isinstance(image, str | Path):
        return cast(Post, _checked(replace(post, row=None).to_dict() | {"image": str(image)}, "posts"))
    return replace(post, image=None, picture=load_picture(image)[0])


def _checked(fields: Mapping[str, object], kind: Kind) -> Record:
    try:
        return check_files(schema.build(fields, kind, Path.cwd(), Counter()), Counter())
    except ValueError as error:
        raise SarcasmError(f"The {kind[:-1]} can't be used: {error}.") from None
