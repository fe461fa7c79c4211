"""One vector for each distinct word: speak it, describe the sound, and cache that."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import regex

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import count, track
from sarcasm_suite.errors import SarcasmError, argument, pass_on_caller
from sarcasm_suite.features.audio import egemaps
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.media import SAMPLE_RATE
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.speech import Espeak, GoogleSpeech

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’]\p{L}+)?")
_LONGEST_WORD = 40
_WORDS_IN_MEMORY = 30_000
_WORDS_AT_ONCE = 64

_WINDOW, _HOP, _BANDS = 400, 80, 40
_COEFFICIENTS, _STRETCHES, _BLUR = 20, 16, 0.6  # chosen on benchmarks/spelling-pairs-dev.tsv
_SILENCE, _FLOOR = 1e-3, 1e-8  # shares of the loudest frame's and band's power


def find_words(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and spoken form of each word."""
    for found in _WORD.finditer(text):
        spoken = unicodedata.normalize("NFC", found[0].lower().replace("’", "'"))
        yield found.start(), found.end(), spoken[:_LONGEST_WORD]


class Pronouncer:
    """Looks words up in the cache, and speaks those that are missing."""

    def __init__(self, settings: FeatureSettings, cache: AnyPath | None = None, allow_gtts: bool = False) -> None:
        self.settings, self.allow_gtts = settings, allow_gtts
        self.shelf = Shelf(cache, "pronunciation", settings.of("pronunciation"))
        synthesiser = GoogleSpeech if settings.synthesiser == "gtts" else Espeak
        self.voices = [synthesiser(voice) for voice in settings.spoken_by.split(",")]
        self._known: dict[str, np.ndarray] = {}

    def prepare(self, words: Iterable[str]) -> int:
        """Cache every word, and return how many had to be spoken."""
        missing = [word for word in dict.fromkeys(words) if self._cached(word) is None]
        online = self.settings.synthesiser == "gtts"
        if missing and online and not self.allow_gtts:
            raise SarcasmError(
                f"This model's pronunciation comes from gTTS, which would send {count(len(missing), 'word')} to "
                f"Google. Pass {argument('allow_gtts')} to agree."
            )
        for word, sounds in track(self._spoken(missing, online), "Pronunciation", len(missing)):
            parts = [describe_word(samples, self.settings.descriptor) for samples in sounds]
            self.shelf.put(word, np.concatenate(parts) if all(map(len, parts)) else np.zeros(0))
        return len(missing)

    def __call__(self, word: str) -> np.ndarray | None:
        """Return the word's vector, or None if it makes no sound."""
        if self._cached(word) is None:
            self.prepare([word])
        vector = self._cached(word)
        return vector if vector is not None and vector.size else None

    def _cached(self, word: str) -> np.ndarray | None:
        if word not in self._known and (vector := self.shelf.get(word)) is not None:
            if len(self._known) >= _WORDS_IN_MEMORY:
                self._known.clear()
            self._known[word] = vector
        return self._known.get(word)

    def _speak(self, word: str) -> list[np.ndarray]:
        return [voice(word) for voice in self.voices]

    def _spoken(self, words: list[str], online: bool) -> Iterator[tuple[str, list[np.ndarray]]]:
        if online:  # one at a time, since Google turns bursts away
            yield from ((word, self._speak(word)) for word in words)
            return
        with ThreadPoolExecutor(os.cpu_count(), initializer=pass_on_caller()) as pool:
            for start in range(0, len(words), _WORDS_AT_ONCE):
                some = words[start : start + _WORDS_AT_ONCE]
                yield from zip(some, pool.map(self._speak, some), strict=True)


def describe_word(samples: np.ndarray, descriptor: str) -> np.ndarray:
    """Return a vector for a spoken word, or an empty one for silence."""
    if not len(samples) or not samples.any():
        return np.zeros(0, np.float32)
    return egemaps(samples, "Functionals")[0] if descriptor == "egemaps" else _mfcc_outline(samples)


def _mfcc_outline(samples: np.ndarray) -> np.ndarray:
    """Average MFCCs over even stretches of the word, where time is measured by how much the sound changes.

    A held sound then takes up little of the outline, so doubling a letter hardly moves it.
    """
    import librosa

    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    mel = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) ** 2 @ _mel_filters().T  # [frame, band]
    heard = np.flatnonzero(mel.sum(1) > _SILENCE * mel.sum(1).max())
    decibels = 10 * np.log10(mel[heard[0] : heard[-1] + 1] + _FLOOR * mel.max())
    mfcc = librosa.feature.mfcc(S=decibels.T, n_mfcc=_COEFFICIENTS + 1)[1:].T  # the first one is loudness
    change = 1 + (np.square(np.gradient(mfcc, axis=0)).sum(1) if len(mfcc) > 1 else np.zeros(1))
    place = (change.cumsum() - change / 2) / change.sum() * _STRETCHES
    weights = change * np.exp(-0.5 * ((place - np.arange(0.5, _STRETCHES)[:, None]) / _BLUR) ** 2) + 1e-300
    return (weights / weights.sum(1, keepdims=True) @ mfcc).ravel().astype(np.float32)


@cache
def _mel_filters() -> np.ndarray:
    import librosa

    return librosa.filters.mel(sr=SAMPLE_RATE, n_fft=_WINDOW, n_mels=_BANDS)
