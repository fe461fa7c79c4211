"""Frames of audio features."""

import warnings
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from sarcasm_suite.features.media import SAMPLE_RATE

if TYPE_CHECKING:
    import opensmile

_HOP = SAMPLE_RATE // 100  # both extractors give a frame every 10 ms
_SHORTEST = SAMPLE_RATE // 4  # openSMILE returns NaN for very short audio


def describe_sound(samples: np.ndarray, extractor: str, fps: float) -> np.ndarray:
    """Return [frame, feature] for float samples: eGeMAPS's 25 descriptors, or 25 from librosa."""
    if not len(samples):
        return np.zeros((0, 0), np.float32)
    frames = egemaps(samples, "LowLevelDescriptors") if extractor == "egemaps" else _spectral(_padded(samples))
    return pool(frames, max(round(len(samples) / SAMPLE_RATE * fps), 1))


def egemaps(samples: np.ndarray, level: str) -> np.ndarray:
    """Compute eGeMAPSv02 at one of openSMILE's feature levels."""
    # openSMILE turns floats into int16, where a full-scale sample would wrap round.
    signal = _padded(samples).clip(-1, 32767 / 32768).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        values = _smile(level).process_signal(signal, SAMPLE_RATE).to_numpy(np.float32)
    return np.nan_to_num(values, posinf=0, neginf=0)


def pool(frames: np.ndarray, most: int) -> np.ndarray:
    """Average neighbouring frames until there are no more than ``most``, so that the whole clip still counts."""
    if len(frames) <= most:
        return frames
    edges = np.arange(most + 1) * len(frames) // most
    return (np.add.reduceat(frames, edges[:-1], dtype=np.float64) / np.diff(edges)[:, None]).astype(np.float32)


def _padded(samples: np.ndarray) -> np.ndarray:
    return np.pad(samples, (0, max(_SHORTEST - len(samples), 0)))


@cache
def _smile(level: str) -> "opensmile.Smile":
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel[level])


def _spectral(samples: np.ndarray) -> np.ndarray:
    """Compute loudness, pitch, centroid, flatness, roll-off and 20 MFCCs."""
    import librosa

    spectrum = np.abs(librosa.stft(samples, n_fft=512, hop_length=_HOP))
    mel = librosa.feature.melspectrogram(S=spectrum**2, sr=SAMPLE_RATE, n_mels=40)
    rows = [
        np.log(librosa.feature.rms(S=spectrum, frame_length=512) + 1e-5),
        np.log(librosa.yin(samples, fmin=65, fmax=500, sr=SAMPLE_RATE, frame_length=1024, hop_length=_HOP))[None],
        librosa.feature.spectral_centroid(S=spectrum, sr=SAMPLE_RATE),
        librosa.feature.spectral_flatness(S=spectrum),
        librosa.feature.spectral_rolloff(S=spectrum, sr=SAMPLE_RATE),
        librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=20),
    ]
    return np.nan_to_num(np.concatenate(rows).T.astype(np.float32), posinf=0, neginf=0)
