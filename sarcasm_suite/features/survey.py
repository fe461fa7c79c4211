"""One pass over a data set: compute what is missing, and find each modality's origin, coverage and statistics."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from sarcasm_suite._notices import log, track
from sarcasm_suite.data.problems import Broken
from sarcasm_suite.data.records import Dialogue
from sarcasm_suite.errors import MissingModality
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.speech import INSTALL_ESPEAK, has_espeak
from sarcasm_suite.features.store import CLIP_MODALITIES, FeatureError, FeatureStore, Origin


class Moments:
    """A running mean and standard deviation for each feature."""

    def __init__(self, width: int) -> None:
        self.count, self.sum, self.squares = 0, np.zeros(width), np.zeros(width)

    def add(self, rows: np.ndarray) -> None:
        self.count += len(rows)
        self.sum += rows.sum(axis=0, dtype=np.float64)
        self.squares += np.square(rows, dtype=np.float64).sum(axis=0)

    @property
    def mean(self) -> np.ndarray:
        return self.sum / self.count

    @property
    def std(self) -> np.ndarray:
        """1 for a feature that never varies, so that dividing by it is safe."""
        std = np.sqrt(np.maximum(self.squares / self.count - self.mean**2, 0))
        return np.where(std > 1e-6 * np.maximum(np.abs(self.mean), 1), std, 1.0)


@dataclass
class Survey:
    origins: dict[str, Origin] = field(default_factory=dict)
    moments: dict[str, Moments] = field(default_factory=dict)
    coverage: Counter[str] = field(default_factory=Counter)  # dialogues that have each modality
    broken: list[Broken] = field(default_factory=list)

    def add(self, modality: str, rows: np.ndarray, origin: Origin) -> None:
        self.origins.setdefault(modality, origin)
        self.moments.setdefault(modality, Moments(origin.width)).add(rows)


def obtainable(settings: FeatureSettings, wanted: Sequence[str], required: Sequence[str]) -> list[str]:
    """The wanted modalities, without pronunciation if nothing here can speak."""
    if "pronunciation" not in wanted or settings.synthesiser != "espeak-ng" or has_espeak():
        return list(wanted)
    if "pronunciation" in required:
        raise MissingModality(f"This recipe requires pronunciation, which needs espeak-ng. {INSTALL_ESPEAK}")
    log.warning(f"Going on without pronunciation, which needs espeak-ng. {INSTALL_ESPEAK}")
    return [name for name in wanted if name != "pronunciation"]


def survey(
    store: FeatureStore, dialogues: Sequence[Dialogue], modalities: Collection[str], expected: Mapping[str, Origin]
) -> Survey:
    """A modality's origin is the ``expected`` one, or else the first found. Records that differ are broken."""
    found = Survey()
    if "pronunciation" in modalities:
        extractor = store.settings.of("pronunciation")["extractor"]
        for word in store.speak(dialogues):
            if (vector := store.pronouncer(word)) is not None:
                found.add("pronunciation", vector[None], Origin(extractor, len(vector)))
                found.coverage["pronunciation"] = len(dialogues)
    clips = [name for name in CLIP_MODALITIES if name in modalities]
    for dialogue in track(dialogues if clips else [], "Audio and video", len(dialogues)):
        try:
            read = {name: store.frames(dialogue, name, expected.get(name) or found.origins.get(name)) for name in clips}
        except FeatureError as error:
            found.broken.append(Broken(dialogue.split or "", str(error), dialogue.id, dialogue.split))
            continue
        for name, frames in read.items():
            if frames is not None:
                found.add(name, *frames)
                found.coverage[name] += 1
    return found
