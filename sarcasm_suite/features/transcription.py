"""A recording's speech as timed text, by Whisper."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from sarcasm_suite._utils.files import AnyPath, file_digest
from sarcasm_suite._utils.hub import HubError, fetching, is_downloaded
from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.media import SAMPLE_RATE, decode_sound, duration

DEFAULT_MODEL = "openai/whisper-base"

_WINDOW = 30.0  # seconds that Whisper hears at once
_QUIET = 1e-3  # the amplitude under which there is nothing to hear
_NO_SPEECH, _UNSURE, _REPETITIVE = 0.6, -1.0, 2.4  # the thresholds of Radford et al., section 4.5


class Segment(NamedTuple):
    start: float
    end: float
    text: str


class Heard(NamedTuple):
    """One window. Times count from its start."""

    segments: list[Segment]
    scores: list[float]  # each one's mean log-probability
    no_speech: float
    is_cut: bool  # whether the window ends in the middle of a further segment


class Transcriber:
    """Holds one window at a time, and caches each, so a long recording needs little memory and can be taken up again.

    transformers' own long-form decoding wants the whole recording in memory, and judges a window only as a whole.
    """

    def __init__(self, name: str = DEFAULT_MODEL, cache: AnyPath | None = None, device: Any = "cpu") -> None:
        self.name, self.device = name, device
        self._shelf = Shelf(cache, "speech", {"extractor": name})

    def __call__(self, path: Path) -> list[Segment]:
        length = duration(path)
        windows = track(self._windows(path, length), "Transcribing", length and int(length / _WINDOW) + 1)
        return [segment for window in windows for segment in window]

    def _windows(self, path: Path, length: float | None) -> Iterator[list[Segment]]:
        digest, start = file_digest(path), 0.0
        while length is None or start < length - 0.1:
            if (known := self._shelf.get_value((digest, start))) is None:
                samples = decode_sound(path, start, start + _WINDOW)
                if not len(samples):
                    return
                self._shelf.put_value((digest, start), known := self._window(samples))
            segments, step = known
            yield [Segment(round(start + a, 2), round(start + b, 2), text) for a, b, text in segments]
            start = round(start + step, 2)

    def _window(self, samples: np.ndarray) -> tuple[list[Segment], float]:
        """What is said, and where the next window starts."""

        def is_audible(start: float, end: float) -> bool:
            return np.abs(samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]).max(initial=0) > _QUIET

        if not is_audible(0, _WINDOW):
            return [], _WINDOW
        heard, length = self.listen(samples), len(samples) / SAMPLE_RATE
        least = _UNSURE / 2 if heard.no_speech > _NO_SPEECH else _UNSURE
        kept = [
            each._replace(end=min(each.end, length))
            for each, score in zip(heard.segments, heard.scores, strict=True)
            if score > least
            and is_audible(each.start, each.end)
            and len(text := each.text.encode()) < _REPETITIVE * len(zlib.compress(text))
        ]
        return kept, max(heard.segments[-1].end, 1) if heard.is_cut and heard.segments else _WINDOW

    @torch.no_grad()
    def listen(self, samples: np.ndarray) -> Heard:
        """Whisper may write "[music]", which stock decoding forbids. Forbidden that, it makes words up instead."""
        from transformers import GenerationConfig, GenerationMixin, WhisperTimeStampLogitsProcessor

        model, processor = self._loaded
        known, token = model.generation_config, processor.tokenizer.convert_tokens_to_ids
        spectrum = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        encoded, prompt = model.get_encoder()(spectrum.to(self.device)), [known.decoder_start_token_id]
        first = model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([prompt], device=self.device)).logits
        chances, zero = first[0, 0].softmax(0), known.no_timestamps_token_id + 1
        if known.is_multilingual:
            prompt += [max(known.lang_to_id.values(), key=lambda id: chances[id]), token("<|transcribe|>")]
        end = token("<|endoftext|>")
        options = {"eos_token_id": end, "pad_token_id": end, "decoder_start_token_id": prompt[0]}
        options |= {"suppress_tokens": list(range(end + 1, zero)), "begin_suppress_tokens": []}
        written: Any = GenerationMixin.generate(
            model,
            encoder_outputs=encoded,
            decoder_input_ids=torch.tensor([prompt], device=self.device),
            generation_config=GenerationConfig(
                **options, max_length=224, return_dict_in_generate=True, output_scores=True
            ),
            logits_processor=[WhisperTimeStampLogitsProcessor(known, len(prompt))],
        )
        ids = written.sequences[0, len(prompt) :].tolist()
        scores = [float(each[0].log_softmax(0)[id]) for each, id in zip(written.scores, ids, strict=True)]
        ids = [*ids[:-1], zero + int(_WINDOW * 50)] if len(ids) > 1 and ids[-1] == end > ids[-2] else ids
        stamps = [place for place, id in enumerate(ids) if id >= zero]
        spans = list(zip(stamps[::2], stamps[1::2], strict=False))
        segments = [
            Segment((ids[a] - zero) / 50, (ids[b] - zero) / 50, processor.decode(ids[a + 1 : b]).strip())
            for a, b in spans
        ]
        means = [float(np.mean(scores[a + 1 : b] or [-np.inf])) for a, b in spans]
        return Heard(segments, means, float(chances[zero - 2]), is_cut=len(stamps) % 2 == 1 or ids[-1] != end)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoConfig, WhisperForConditionalGeneration, WhisperProcessor

        if not is_downloaded(self.name):
            log.warning(f"Downloading {self.name} from the Hugging Face hub, once. It writes down what is said.")
        with fetching(self.name):
            if (kind := AutoConfig.from_pretrained(self.name, trust_remote_code=False).model_type) != "whisper":
                raise HubError(f"{self.name} is a {kind}. The speech model is a Whisper, such as {DEFAULT_MODEL}.")
            model: Any = WhisperForConditionalGeneration.from_pretrained(self.name, dtype=torch.float32)
            return model.to(self.device), WhisperProcessor.from_pretrained(self.name)
