"""The published JSON layouts of WITS, MUStARD and MaSaC."""

from collections.abc import Iterator

from sarcasm_suite.io.readers.entry import CONTEXT_TURNS, Source
from sarcasm_suite.records import Fields, values

_WITS_NAMES = {
    "code_mixed_explanation": "explanation",
    "sarcasm_target": "target",
    "start_time": "start",
    "end_time": "end",
    "episode_name": "group",
}


def is_published(item: Fields) -> bool:
    signs = ({"target_utterance"}, {"utterance", "context_speakers"}, {"utterances", "speakers"})
    return any(keys <= item.keys() for keys in signs)


def translate(item: Fields, key: str, source: Source) -> list[Fields] | None:
    """The records that an object holds, or None if it is in none of the published layouts."""
    if "target_utterance" in item:
        return [_wits(dict(item), key, source)]
    if "utterance" in item and "context_speakers" in item:
        return [_mustard(dict(item), key, source)]
    if "utterances" in item and "speakers" in item:
        return list(_masac(dict(item), key, source))
    return None


def _wits(item: Fields, key: str, source: Source) -> Fields:
    turns = _paired(item, "context_speakers", "context_utterances")
    turns.append({"speaker": item.pop("target_speaker", ""), "text": item.pop("target_utterance")})
    fields = {_WITS_NAMES.get(name, name): value for name, value in item.items()}
    return {"id": _numbered(key, source), "turns": turns, **fields}  # WITS numbers each split from 1


def _mustard(item: Fields, key: str, source: Source) -> Fields:
    turns = _paired(item, "context_speakers", "context")
    turns.append({"speaker": item.pop("speaker", ""), "text": item.pop("utterance")})
    fields = {"id": key, "turns": turns, "labels.sarcasm": item.pop("sarcasm", None), "group": item.pop("show", None)}
    for folder in ("clips", "utterances_final") if source.follow_paths else ():
        if (source.path.parent / folder / f"{key}.mp4").is_file():
            fields["video"] = f"{folder}/{key}.mp4"
    return fields | item


def _masac(item: Fields, key: str, source: Source) -> Iterator[Fields]:
    turns = _paired(item, "speakers", "utterances")
    turns = [turn | {"speaker": ""} if values.is_blank(turn["speaker"]) else turn for turn in turns]  # one is NaN
    if "emotions" not in item and isinstance(item.get("labels"), list):  # the test split's name for them
        item["emotions"] = item.pop("labels")
    emotions, group = item.pop("emotions", None), item.pop("episode", None)
    if emotions is None:
        yield {"id": _numbered(key, source), "turns": turns, "group": group, **item}
        return
    if not isinstance(emotions, list) or len(emotions) != len(turns):
        raise ValueError(f"it needs one emotion for each of its {len(turns)} utterances")
    for index, emotion in enumerate(emotions):
        own = {k: v[index] if isinstance(v, list) and len(v) == len(turns) else v for k, v in item.items()}
        yield own | {
            "id": f"{_numbered(key, source)}-{index + 1}",
            "turns": turns[max(index - CONTEXT_TURNS, 0) : index + 1],
            "labels.emotion": emotion,
            "group": group,
        }


def _numbered(key: str, source: Source) -> str:
    return f"{source.split}-{key}" if source.split else key


def _paired(item: Fields, speakers_key: str, texts_key: str) -> list[Fields]:
    speakers, texts = item.pop(speakers_key, None) or [], item.pop(texts_key, None) or []
    if not (isinstance(speakers, list) and isinstance(texts, list) and len(speakers) == len(texts)):
        raise ValueError(f"{speakers_key} and {texts_key} must be lists of one length")
    return [{"speaker": speaker, "text": text} for speaker, text in zip(speakers, texts, strict=True)]
