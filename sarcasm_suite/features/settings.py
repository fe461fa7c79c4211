"""How features are made. The settings travel with a model, so that prediction makes them as training did."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sarcasm_suite.errors import SarcasmError, require_positive, unknown

ModalityName: TypeAlias = Literal["pronunciation", "audio", "video"]
MODALITIES: tuple[ModalityName, ...] = ("pronunciation", "audio", "video")
DESCRIPTORS = ("egemaps", "librosa")  # the audio extractors that are no network


@dataclass(frozen=True)
class FeatureSettings:
    """How pronunciation, audio and video features are made.

    Args:
        synthesiser: What speaks the words. gtts sends them to Google.
        voice: The synthesiser's voice or language. Several, with commas between, are described side by side. By
            default it,hr for espeak-ng (Italian and Croatian read Latin letters as they are written), and hi for gTTS.
        descriptor: How a spoken word is described: MFCCs (librosa) or eGeMAPS functionals (openSMILE).
        audio_extractor: egemaps (openSMILE, licensed for research only), librosa, or a Whisper or wav2vec2 by
            its name on the hub, such as openai/whisper-base.
        audio_fps: Audio frames a second.
        max_audio_frames: A longer clip is pooled to this many frames.
        video_encoder: A timm model or a DINOv2, for single frames; or r3d_18, mc3_18 or r2plus1d_18, for 16.
        video_pretrained: Whether that model has its pretrained weights. Random ones serve for tests.
        video_size: The side, in pixels, to which frames are scaled.
        video_fps: Video frames a second.
        max_video_frames: A longer clip is pooled to this many frames.
    """

    synthesiser: Literal["espeak-ng", "gtts"] = "espeak-ng"
    voice: str | None = None
    descriptor: Literal["mfcc", "egemaps"] = "mfcc"
    audio_extractor: str = "egemaps"
    audio_fps: float = 10.0
    max_audio_frames: int = 600
    video_encoder: str = "resnet18.a1_in1k"
    video_pretrained: bool = True
    video_size: int = 224
    video_fps: float = 1.5
    max_video_frames: int = 96

    def __post_init__(self) -> None:
        require_positive(**{name: value for name, value in vars(self).items() if name.endswith(("fps", "frames"))})
        if self.audio_extractor not in DESCRIPTORS and not re.search(r"[/\\]", self.audio_extractor):
            raise unknown("audio_extractor", self.audio_extractor, (*DESCRIPTORS, "openai/whisper-base"))
        if self.voice is not None and not re.fullmatch(r"[A-Za-z][\w+-]*(,[A-Za-z][\w+-]*)*", self.voice):
            raise SarcasmError(f"{self.voice!r} is not the name of a voice, such as id, hi or en-gb.")

    @property
    def spoken_by(self) -> str:
        return self.voice or ("hi" if self.synthesiser == "gtts" else "it,hr")

    def extractor(self, modality: str) -> str:
        """Return the name of what makes one modality's features."""
        if modality == "pronunciation":
            return f"{self.synthesiser}+{self.descriptor}"
        if modality == "audio":
            return self.audio_extractor
        return self.video_encoder + ("" if self.video_pretrained else " (random weights)")

    def of(self, modality: str) -> dict[str, str | float]:
        """Return the settings that decide one modality's cached values."""
        if modality == "pronunciation":
            return {"extractor": self.extractor(modality), "voice": self.spoken_by}
        if modality == "audio":
            return {"extractor": self.extractor(modality), "fps": float(self.audio_fps)}
        return {"extractor": self.extractor(modality), "fps": float(self.video_fps), "size": self.video_size}
