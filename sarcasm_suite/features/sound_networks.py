"""Frames of audio features from Whisper's encoder or wav2vec2."""

import math

import numpy as np
import torch

from sarcasm_suite.features.audio import pool
from sarcasm_suite.features.encoders import Encoder
from sarcasm_suite.features.media import SAMPLE_RATE

_PIECE = 30 * SAMPLE_RATE  # Whisper's window
_HOP = SAMPLE_RATE // 50


class SoundEncoder(Encoder):
    """Describes sound by a network's hidden states."""

    FILE, TYPES = "audio_encoder.safetensors", ("whisper", "wav2vec2")

    @property
    def name(self) -> str:
        return self.settings.audio_extractor

    def _build(self, pretrained: bool) -> torch.nn.Module:
        network = self._transformer(pretrained)
        return network.get_submodule("encoder") if network.config.model_type == "whisper" else network

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return [frame, feature] for float samples."""
        if not len(samples):
            return np.zeros((0, 0), np.float32)
        pieces = np.array_split(samples, math.ceil(len(samples) / _PIECE))
        frames = (max(round(len(piece) / SAMPLE_RATE * self.settings.audio_fps), 1) for piece in pieces)
        return np.concatenate([pool(self._describe(piece), most) for piece, most in zip(pieces, frames, strict=True)])

    def _describe(self, samples: np.ndarray) -> np.ndarray:
        from transformers import WhisperFeatureExtractor

        assert self.config is not None
        if self.config["model_type"] == "whisper":
            spectrum = WhisperFeatureExtractor(self.config["num_mel_bins"])(samples, sampling_rate=SAMPLE_RATE)
            hidden = self._run(torch.tensor(np.array(spectrum.input_features))).last_hidden_state
            return hidden[0, : math.ceil(len(samples) / _HOP)].cpu().numpy()
        samples = np.pad((samples - samples.mean()) / (samples.std() + 1e-5), (0, max(4 * _HOP - len(samples), 0)))
        layers = self._run(torch.from_numpy(samples)[None], output_hidden_states=True).hidden_states
        return layers[len(layers) // 2][0].cpu().numpy()  # the upper layers keep little but the letters
