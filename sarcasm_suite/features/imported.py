"""The published WITS features: pickled DataFrames, converted once to our cache."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.features.arrays import as_frames
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.records import Dialogue, values

IMPORTED = "published WITS features"

_PATTERNS = {"audio": ("*_audio.p", "*_acoustic_features.pkl"), "video": ("*_video.p", "*_visual_features.pkl")}
_KEY_COLUMNS = ("episode_name", "start_time", "end_time", "target_utterance")


class ClipKey(NamedTuple):
    """What tells one WITS clip from another."""

    episode: str
    start: float | None
    end: float | None
    last_turn: str


def imported_shelf(cache: AnyPath | None, modality: str) -> Shelf:
    return Shelf(cache, modality, {"extractor": IMPORTED})


def clip_key(dialogue: Dialogue) -> ClipKey:
    return _key(dialogue.group or "", dialogue.start or 0, dialogue.end or 0, dialogue.turns[-1].text)


def import_features(
    folder: Path, dialogues: Sequence[Dialogue], cache: AnyPath | None, trust_pickle: bool
) -> dict[str, int]:
    """Store the rows that belong to ``dialogues``, and return how many dialogues have each modality."""
    files = [
        (modality, file)
        for modality, patterns in _PATTERNS.items()
        for pattern in patterns
        for file in sorted(folder.rglob(pattern))
    ]
    if not files:
        raise SarcasmError(f"{folder} has no files named like Audio/train_audio.p or train_acoustic_features.pkl.")
    if not trust_pickle:
        raise SarcasmError(
            "These features are pickles, and opening one can run any code. Pass --trust-pickle to agree."
        )
    wanted = Counter(map(clip_key, dialogues))
    stored: dict[str, set[ClipKey]] = {modality: set() for modality, _ in files}
    for modality, file in files:
        shelf, rows = imported_shelf(cache, modality), _rows(file, f"{modality}_feats")
        for number, (*clip, features) in enumerate(track(rows, file.name, len(rows)), 1):
            try:
                if (key := _key(*clip)) in wanted:
                    shelf.put(key, as_frames(features, f"{file}, row {number}"))
                    stored[modality].add(key)
            except ValueError as error:
                raise SarcasmError(f"{file}, row {number}: {error}.") from None
    for modality, keys in stored.items():
        if not keys:
            raise SarcasmError(f"No row of the {modality} features has the episode, times and turn of a dialogue.")
        if missing := [dialogue.id for dialogue in dialogues if clip_key(dialogue) not in keys]:
            log.warning(f"No {modality} row for: {some(missing)}.")
    return {modality: sum(wanted[key] for key in keys) for modality, keys in stored.items()}


def _rows(file: Path, column: str) -> list[tuple[object, object, object, object, ArrayLike]]:
    import pandas as pd

    try:
        frame = pd.read_pickle(file)
    except Exception as error:  # a pickle can fail in any way
        raise SarcasmError(f"{file} can't be unpickled ({error}).") from None
    if absent := [name for name in (*_KEY_COLUMNS, column) if name not in getattr(frame, "columns", ())]:
        raise SarcasmError(f"{file} isn't a DataFrame with the columns {some(absent)}.")
    return list(frame[[*_KEY_COLUMNS, column]].itertuples(index=False))


def _key(episode: object, start: object, end: object, turn: object) -> ClipKey:
    start_seconds, end_seconds = (values.seconds(str(time), "a time") for time in (start, end))
    return ClipKey(str(episode).strip(), start_seconds, end_seconds, " ".join(str(turn).split()))
