"""What two splits share."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from sarcasm_suite._utils.files import file_digest
from sarcasm_suite.records import Dialogue, Post, Record, as_dialogue, bare


def _text(record: Record) -> str:
    return bare(as_dialogue(record).turns[-1].text)


def _picture(record: Record) -> str | None:
    return file_digest(record.image) if isinstance(record, Post) and record.image and record.image.is_file() else None


def _stretch(record: Record) -> tuple[Hashable, float, float] | None:
    """The recording that a dialogue is cut from, and where."""
    if not isinstance(record, Dialogue):
        return None
    media = record.video or record.audio
    if record.start is None and record.end is None:
        return (media, 0, float("inf")) if media else None
    recording = media or record.group
    return (recording and (recording, record.start or 0, float("inf") if record.end is None else record.end)) or None


_KEYS: dict[str, Callable[[Record], str | None]] = {
    "ids": lambda record: record.id,
    "texts": _text,
    "explanations": lambda record: getattr(record, "explanation", None),
    "pictures": _picture,
}


def shared(records: Sequence[Record], others: Sequence[Record]) -> dict[str, list[str]]:
    """For each way of overlapping, the ids of the ``records`` that overlap one of the ``others`` so.

    Texts are a post's text or a dialogue's last turn, without case or punctuation. Explanations must be equal letter
    for letter, and pictures byte for byte. Clips overlap if they share some time in one file or episode.
    """
    found = {}
    for name, key in _KEYS.items():
        theirs = {value for record in others if (value := key(record))}
        found[name] = [record.id for record in records if theirs and key(record) in theirs]
    context = {bare(turn.text) for record in others for turn in as_dialogue(record).turns[:-1]} - {""}
    found["turns_in_context"] = [record.id for record in records if _text(record) in context]
    starts, reaches = defaultdict[Hashable, list[float]](list), defaultdict[Hashable, list[float]](list)
    for recording, start, end in sorted(filter(None, map(_stretch, others)), key=lambda stretch: stretch[1]):
        starts[recording].append(start)
        reaches[recording].append(max([end, *reaches[recording][-1:]]))  # the latest end of those that start by now
    found["clips"] = [
        record.id
        for record in records
        if (own := _stretch(record))
        and (earlier := bisect_left(starts[own[0]], own[2]))
        and own[1] < reaches[own[0]][earlier - 1]
    ]
    return found


def clean_subsets(records: Sequence[Record], train: Sequence[Record]) -> dict[str, set[str]]:
    """The ids that overlap no training record in any way and, where clips overlap, those whose clip doesn't."""
    found, everything = shared(records, train), {record.id for record in records}
    del found["ids"]  # many data sets number each split afresh
    subsets = {"no_overlap": everything.difference(*found.values())}
    return subsets | ({"no_clip_overlap": everything.difference(found["clips"])} if found["clips"] else {})
