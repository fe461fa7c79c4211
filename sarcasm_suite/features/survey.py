"""One pass over a data set: compute what is missing, and find each modality's origin, coverage and statistics."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.errors import MissingModality
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.speech import INSTALL_ESPEAK, has_espeak
from sarcasm_suite.features.store import CLIP_MODALITIES, FeatureError, FeatureStore, Origin
from sarcasm_suite.records import Broken, Dialogue

if TYPE_CHECKING:
    from sklearn.preprocessing import StandardScaler


@dataclass
class Survey:
    """What a pass over some dialogues found, by modality."""

    origins: dict[str, Origin] = field(default_factory=dict)
    moments: dict[str, "StandardScaler"] = field(default_factory=dict)
    coverage: Counter[str] = field(default_factory=Counter)  # dialogues that have each modality
    broken: list[Broken] = field(default_factory=list)

    def add(self, modality: str, rows: np.ndarray, origin: Origin) -> None:
        from sklearn.preprocessing import StandardScaler

        self.origins.setdefault(modality, origin)
        self.moments.setdefault(modality, StandardScaler()).partial_fit(rows.astype(np.float64))


def obtainable(settings: FeatureSettings, wanted: Sequence[str], required: Sequence[str]) -> list[str]:
    """Return the wanted modalities, without pronunciation if nothing here can speak."""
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
        extractor = store.settings.extractor("pronunciation")
        if vectors := [vector for vector in map(store.pronouncer, store.speak(dialogues)) if vector is not None]:
            found.add("pronunciation", np.stack(vectors), Origin(extractor, len(vectors[0])))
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
