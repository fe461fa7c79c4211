"""A recording's speech as timed text, by Whisper."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from sarcasm_suite._utils.files import AnyPath, file_digest
from sarcasm_suite._utils.notices import track
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.media import SAMPLE_RATE, decode_sound, duration
from sarcasm_suite.features.whisper import DEFAULT_MODEL, WINDOW_SECONDS, Heard, Segment, Whisper

_QUIET = 1e-3  # the amplitude under which there is nothing to hear
_NO_SPEECH, _UNSURE, _REPETITIVE = 0.6, -1.0, 2.4  # the thresholds of Radford et al., section 4.5
_TIMING = 2  # part of the cache's key. Transcripts without it timed each window's first words from its start


class Transcriber:
    """Holds one window at a time, and caches each, so a long recording needs little memory and can be taken up again.

    transformers' own long-form decoding wants the whole recording in memory, and judges a window only as a whole.
    """

    def __init__(
        self, name: str = DEFAULT_MODEL, cache: AnyPath | None = None, device: torch.device | str = "cpu"
    ) -> None:
        self.name, self.device = name, device
        self._shelf = Shelf(cache, "speech", {"extractor": name, "timing": _TIMING})

    def __call__(self, path: Path) -> list[Segment]:
        """Return what is said in a file, with times from its start."""
        length = duration(path)
        windows = track(self._windows(path, length), "Transcribing", length and int(length / WINDOW_SECONDS) + 1)
        return [segment for window in windows for segment in window]

    def listen(self, samples: np.ndarray) -> Heard:
        """Return all that Whisper hears in one window. The first call loads it."""
        return self._whisper.listen(samples)

    @cached_property
    def _whisper(self) -> Whisper:
        return Whisper(self.name, self.device)

    def _windows(self, path: Path, length: float | None) -> Iterator[list[Segment]]:
        digest, offset = file_digest(path), 0.0
        while length is None or offset < length - 0.1:
            window = self._shelf.get_value((digest, offset))
            if window is None:
                samples = decode_sound(path, offset, offset + WINDOW_SECONDS)
                if not len(samples):
                    return
                window = self._transcribe_window(samples)
                self._shelf.put_value((digest, offset), window)
            segments, step = window
            yield [Segment(round(offset + start, 2), round(offset + end, 2), text) for start, end, text in segments]
            offset = round(offset + step, 2)

    def _transcribe_window(self, samples: np.ndarray) -> tuple[list[Segment], float]:
        """Return the segments that can be trusted, and the seconds until the next window starts."""
        if _first_sound(samples, 0, WINDOW_SECONDS) is None:
            return [], WINDOW_SECONDS
        heard, length = self.listen(samples), len(samples) / SAMPLE_RATE
        lowest_score = _UNSURE / 2 if heard.no_speech > _NO_SPEECH else _UNSURE
        kept = []
        for segment, score in zip(heard.segments, heard.scores, strict=True):
            start = _first_sound(samples, segment.start, segment.end)
            if start is not None and score > lowest_score and not _is_repetitive(segment.text):
                kept.append(Segment(start, min(segment.end, length), segment.text))
        if heard.is_cut and heard.segments:
            return kept, max(heard.segments[-1].end, 1)
        return kept, WINDOW_SECONDS


def _first_sound(samples: np.ndarray, start: float, end: float) -> float | None:
    """Return the first moment between two times that isn't silent, or None if all are."""
    audible = np.flatnonzero(np.abs(samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]) > _QUIET)
    return start + int(audible[0]) / SAMPLE_RATE if len(audible) else None


def _is_repetitive(text: str) -> bool:
    encoded = text.encode()
    return len(encoded) >= _REPETITIVE * len(zlib.compress(encoded))
