"""Generated text for a classifier to read: MOSES's explanation, or the targets that MSTI finds."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sarcasm_suite._files import atomic, cache_home, digest, file_digest
from sarcasm_suite._notices import Progress
from sarcasm_suite.data.problems import Broken
from sarcasm_suite.data.records import Dialogue, Post, Record, as_dialogue
from sarcasm_suite.runs import locate_model
from sarcasm_suite.training.predictor import Predictor, windows

FORMAT_VERSION = 1


def fingerprint(source: str | Path) -> str:
    """Identifies a stored model by its content, wherever it has been moved."""
    path = locate_model(source)
    files = [path] if path.is_file() else [path / "model.json", path / "model.safetensors"]
    return digest([file_digest(file) for file in files])[:32]


def hint_of(prediction: Record) -> str:
    if isinstance(prediction, Post):
        return "; ".join(span.text for span in prediction.targets or [])
    return prediction.explanation or ""


def for_explainer(explainer: Predictor[Any], record: Record) -> Record:
    """The record as the kind that this explainer reads."""
    if explainer.kind == "dialogues":
        return as_dialogue(record)
    return record if isinstance(record, Post) else Post(record.turns[-1].text, id=record.id)


def with_hints(
    explainer: Predictor[Any], records: Sequence[Record], skip_invalid: bool = False
) -> list[Dialogue | Broken]:
    """The records as dialogues, each with a generated ``hint``, whatever its class or its own annotations.

    Hints from a stored explainer are cached by the explainer's content and the input.
    """
    folder = None
    if explainer.source is not None:
        folder = (
            cache_home() / f"explanations-v{FORMAT_VERSION}" / f"{fingerprint(explainer.source)}-{explainer.precision}"
        )
    inputs = [for_explainer(explainer, record) for record in records]
    keys = [_key(each) for each in inputs]
    hints: dict[str, str | Broken] = {key: text for key in keys if (text := _cached(folder, key)) is not None}
    missing = {key: each for key, each in zip(keys, inputs, strict=True) if key not in hints}
    progress = Progress("Explaining", len(missing))
    for window in windows(missing):
        for key, found in zip(window, explainer.predict([missing[key] for key in window], skip_invalid), strict=True):
            hints[key] = found if isinstance(found, Broken) else hint_of(found)
            if folder and not isinstance(found, Broken):
                with atomic(folder / key[:2] / key, durable=False) as partial:
                    partial.write_text(json.dumps(hints[key]), encoding="utf-8")
        progress.advance(len(window))
    progress.close()
    return [
        replace(hint, id=record.id)
        if isinstance(hint := hints[key], Broken)
        else replace(as_dialogue(record), hint=hint)
        for record, key in zip(records, keys, strict=True)
    ]


def _key(record: Record) -> str:
    if isinstance(record, Post):
        picture = record.picture.tobytes().hex() if record.picture else record.image and file_digest(record.image)
        return digest([record.text, picture])
    media = [path and file_digest(path) for path in (record.audio, record.video)]
    return digest([record.turns, media, record.start, record.end, record.end and record.group])


def _cached(folder: Path | None, key: str) -> str | None:
    try:
        return json.loads((folder / key[:2] / key).read_text(encoding="utf-8")) if folder else None
    except (OSError, ValueError):
        return None
