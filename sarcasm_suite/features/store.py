"""A dialogue's features, by one path for training and prediction: from the cache, or computed into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sarcasm_suite._utils.files import AnyPath, file_digest
from sarcasm_suite._utils.hub import HubError
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.features.arrays import is_array_file, load_array
from sarcasm_suite.features.audio import describe_sound, pool
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.encoders import Encoder, NetworkConfig
from sarcasm_suite.features.imported import IMPORTED, clip_key, imported_shelf
from sarcasm_suite.features.media import decode_frames, decode_sound, has_uneven_timing
from sarcasm_suite.features.pronunciation import Pronouncer, find_words
from sarcasm_suite.features.settings import DESCRIPTORS, FeatureSettings
from sarcasm_suite.features.sound_networks import SoundEncoder
from sarcasm_suite.features.video import FrameEncoder
from sarcasm_suite.records import Dialogue

ARRAYS = "array files"
CLIP_MODALITIES = ("audio", "video")


class FeatureError(SarcasmError):
    """One record's media or arrays can't be used."""


class Origin(NamedTuple):
    """What made some features, and how wide they are. A model takes features of one origin only."""

    extractor: str
    width: int

    def __str__(self) -> str:
        return f"{self.extractor}, {self.width} wide"

    def accepts(self, other: "Origin") -> bool:
        given = {self.extractor, other.extractor} <= {ARRAYS, IMPORTED}  # we can't tell what made an array
        return self.width == other.width and (given or self.extractor == other.extractor)


class Frames(NamedTuple):
    values: np.ndarray  # [frame, feature]
    origin: Origin


@dataclass(eq=False)
class FeatureStore:
    """Reads one record's arrays at a time, so that a corpus needn't fit in memory."""

    settings: FeatureSettings
    cache: AnyPath | None = None
    folder: Path | None = None  # of a model, which may hold the encoders' weights
    allow_gtts: bool = False
    configs: Mapping[str, NetworkConfig | None] = field(default_factory=dict)  # of the encoders, by modality

    def __post_init__(self) -> None:
        self.pronouncer = Pronouncer(self.settings, self.cache, self.allow_gtts)
        self.computed = 0  # the words and clips that weren't in the cache
        self.frame_encoder = FrameEncoder(self.settings, self.folder, self.configs.get("video"))
        self.sound_encoder: SoundEncoder | None = None
        self.encoders: dict[str, Encoder] = {"video": self.frame_encoder}
        if self.settings.audio_extractor not in DESCRIPTORS:
            self.sound_encoder = SoundEncoder(self.settings, self.folder, self.configs.get("audio"))
            self.encoders["audio"] = self.sound_encoder
        self._shelves = {name: Shelf(self.cache, name, self.settings.of(name)) for name in CLIP_MODALITIES}
        self._imported = {name: imported_shelf(self.cache, name) for name in CLIP_MODALITIES}

    def use(self, device: torch.device) -> None:
        """Run the encoders on this device from now on."""
        for encoder in self.encoders.values():
            encoder.device = device

    def speak(self, dialogues: Sequence[Dialogue]) -> list[str]:
        """Cache the pronunciation of every word, and return the distinct words."""
        words = list({word: None for dialogue in dialogues for *_, word in find_words(dialogue.transcript)})
        self.computed += self.pronouncer.prepare(words)
        return words

    def frames(self, dialogue: Dialogue, modality: str, expected: Origin | None = None) -> Frames | None:
        """Return the dialogue's audio or video, or None if it has none. A video's sound track stands in for audio."""
        path: Path | None = getattr(dialogue, modality)
        wants_arrays = expected is not None and expected.extractor in (ARRAYS, IMPORTED)
        values = None
        try:
            if path is None and self._imported[modality].exists() and (wants_arrays or expected is None):
                values, extractor = self._imported[modality].get(clip_key(dialogue)), IMPORTED
            is_media = dialogue.video and not is_array_file(dialogue.video)
            if path is None and values is None and is_media and not wants_arrays:
                path = dialogue.video
            if path is not None and is_array_file(path):
                values, extractor = load_array(path, modality), ARRAYS
            elif path is not None:
                values = self._extracted(path, dialogue, modality)
                extractor = self.settings.extractor(modality)
        except HubError:
            raise
        except (SarcasmError, FileNotFoundError) as error:
            raise FeatureError(str(error)) from None
        if values is None or not len(values):
            return None
        origin = Origin(extractor, values.shape[1])
        if expected is not None and not expected.accepts(origin):
            raise FeatureError(f"its {modality} features are from {origin}, but the model's are from {expected}")
        return Frames(pool(values, getattr(self.settings, f"max_{modality}_frames")), origin)

    def _extracted(self, path: Path, dialogue: Dialogue, modality: str) -> np.ndarray:
        settings, start, end = self.settings, dialogue.start, dialogue.end
        if start is not None and end is not None and end < start:
            raise SarcasmError(f"end ({end:g} s) is before start ({start:g} s)")
        digest = file_digest(path)
        key = [digest, float(start or 0), None if end is None else float(end)]
        if has_uneven_timing(path, digest):
            key.append("shared clock")  # under the plain key, a cache may hold features of the wrong moment
        values = self._shelves[modality].get(key)
        if values is None:
            if modality == "video":
                values = self.frame_encoder(
                    decode_frames(path, self.frame_encoder.fps, settings.video_size, start, end)
                )
            elif self.sound_encoder:
                values = self.sound_encoder(decode_sound(path, start, end))
            else:
                values = describe_sound(decode_sound(path, start, end), settings.audio_extractor, settings.audio_fps)
            self._shelves[modality].put(key, values)
            self.computed += 1
        return values
