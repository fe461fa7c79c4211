"""What a data set holds, what is wrong with it, and what its splits share."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.evaluation.overlap import shared
from sarcasm_suite.io import Reader, located
from sarcasm_suite.records import Broken, Dialogue, Fields, Findings, Post, Record, bare, values

_COVERED = ("explanation", "english_explanation", "target", "audio", "video", "image", "targets", "boxes", "group")


def check(source: str | os.PathLike[str], reader: Reader) -> Fields:
    """Counts for each split, the broken records and repairs, and how many records of a split overlap an earlier one."""
    findings = Findings()
    splits: dict[str, list[Record]] = {}
    with located(source) as path:
        for record in reader.scan(path, None, findings):
            if not isinstance(record, Broken) and _has_sound_clips(record, findings):
                splits.setdefault(record.split or "all", []).append(record)
    if not splits and not findings.broken:
        raise SarcasmError(f"{source} has no records.")
    order = sorted(splits, key=lambda name: {"train": 0, "val": 1, "test": 2}.get(name, 3))
    records = [record for name in order for record in splits[name]]
    return {
        "kind": "posts" if any(isinstance(record, Post) for record in records) else "dialogues",
        "splits": {name: _counts(splits[name]) for name in order},
        "oddities": {name: number for name, number in _oddities(records).items() if number},
        "repairs": dict(findings.repairs),
        "unused_columns": list(findings.unused),
        "broken": [{"where": each.where, "id": each.id, "cause": each.cause} for each in findings.broken],
        "overlap": {
            f"{later} with {earlier}": {way: len(ids) for way, ids in shared(splits[later], splits[earlier]).items()}
            for earlier, later in combinations(order, 2)
        },
    }


def _has_sound_clips(record: Record, findings: Findings) -> bool:
    if not isinstance(record, Dialogue) or not (record.audio or record.video):
        return True
    from sarcasm_suite.features import arrays, media

    try:
        for name, path in (("audio", record.audio), ("video", record.video)):
            if path and arrays.is_array_file(path):
                arrays.load_array(path, name)
            elif path:
                media.check_clip(path, record.start, record.end)
                if record.start and not media.stretch(path, record.start, record.end)[0]:
                    findings.repairs["Clips that are already cut, and so are used whole"] += 1
    except SarcasmError as error:
        findings.broken.append(Broken(record.split or "its clip", str(error), record.id, record.split))
        return False
    return True


def _counts(records: Sequence[Record]) -> Fields:
    counts: Fields = {"records": len(records)}
    for field in _COVERED:
        if present := [value for record in records if (value := getattr(record, field, None)) is not None]:
            counts[f"with_{field}"] = len(present)
            if field in ("targets", "boxes"):
                counts[field] = sum(map(len, present))
    labels: dict[str, Counter[str]] = {}
    for record in records:
        for task, label in (record.labels or {}).items():
            labels.setdefault(task, Counter()).update(map(str, values.classes(label)))
    return counts | {"labels": {task: dict(classes.most_common()) for task, classes in labels.items()}}


def _oddities(records: Sequence[Record]) -> dict[str, int]:
    dialogues = [record for record in records if isinstance(record, Dialogue)]
    posts = [record for record in records if isinstance(record, Post)]
    last_turns = {bare(dialogue.turns[-1].text) for dialogue in dialogues}
    return {
        "dialogues with no context": sum(len(dialogue.turns) == 1 for dialogue in dialogues),
        "clips with no duration": sum(each.end is not None and each.end == each.start for each in dialogues),
        "context turns that are some dialogue's last turn": sum(
            bare(turn.text) in last_turns for dialogue in dialogues for turn in dialogue.turns[:-1]
        ),
        "records with no text": sum(not each.turns[-1].text for each in dialogues)
        + sum(not p.text.strip() for p in posts),
        "words of invisible characters": sum(
            not any(map(str.isprintable, w)) for post in posts for w in post.text.split()
        ),
    }
