"""What Whisper hears in one window of sound."""

from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
import torch

from sarcasm_suite._utils.hub import HubError, fetching, is_downloaded, quiet_loading
from sarcasm_suite._utils.notices import log
from sarcasm_suite.features.media import SAMPLE_RATE

if TYPE_CHECKING:
    from transformers.generation import GenerateEncoderDecoderOutput
    from transformers.modeling_outputs import BaseModelOutput

DEFAULT_MODEL = "openai/whisper-base"
WINDOW_SECONDS = 30.0

_TIMESTAMPS_A_SECOND = 50
_MAX_TOKENS = 224
_MULTILINGUAL_VOCABULARY = 51_865  # an English-only Whisper has one token fewer
# A cached copy is whole if it has one file of each line.
_FILES = (
    ("model.safetensors", "pytorch_model.bin"),
    ("tokenizer.json", "vocab.json"),
    ("preprocessor_config.json", "processor_config.json"),
)


class Segment(NamedTuple):
    start: float
    end: float
    text: str


class Heard(NamedTuple):
    """The speech in one window. Times count from its start."""

    segments: list[Segment]
    scores: list[float]  # each segment's mean log-probability
    no_speech: float  # the probability that nobody speaks
    is_cut: bool  # whether the window ends in the middle of a further segment


class Whisper:
    """A loaded Whisper. Its special tokens come from its tokenizer, since not every copy has a generation config."""

    def __init__(self, name: str, device: torch.device | str) -> None:
        from transformers import AutoConfig, WhisperForConditionalGeneration, WhisperProcessor

        is_cached = all(is_downloaded(name, *alternatives) for alternatives in _FILES)
        if not is_cached:
            log.warning(f"Downloading {name} from the Hugging Face hub, once. It writes down what is said.")
        with fetching(name), quiet_loading():
            config = AutoConfig.from_pretrained(name, trust_remote_code=False, local_files_only=is_cached)
            if config.model_type != "whisper":
                raise HubError(
                    f"{name} is a {config.model_type}. The speech model is a Whisper, such as {DEFAULT_MODEL}."
                )
            self._processor = WhisperProcessor.from_pretrained(name, local_files_only=is_cached)
            self._model = WhisperForConditionalGeneration.from_pretrained(
                name, dtype=torch.float32, local_files_only=is_cached
            )
        cast(torch.nn.Module, self._model).to(device)
        self._device = device
        token_id = self._processor.tokenizer.convert_tokens_to_ids
        self._start: int = token_id("<|startoftranscript|>")
        self._end: int = token_id("<|endoftext|>")
        self._transcribe: int = token_id("<|transcribe|>")
        self._languages = range(self._start + 1, token_id("<|translate|>"))
        self._no_timestamps: int = token_id("<|notimestamps|>")
        self._no_speech = self._no_timestamps - 1  # whose name differs between versions
        self._first_timestamp = self._no_timestamps + 1

    @torch.no_grad()
    def listen(self, samples: np.ndarray) -> Heard:
        """Transcribe up to ``WINDOW_SECONDS`` of float samples."""
        spectrum = self._processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        encoded = self._model.get_encoder()(spectrum.to(self._device))
        prompt = [self._start]
        first_step = self._model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([prompt], device=self._device))
        probabilities = first_step.logits[0, 0].softmax(0)
        if self._model.config.vocab_size >= _MULTILINGUAL_VOCABULARY:
            prompt += [max(self._languages, key=lambda language: probabilities[language]), self._transcribe]
        tokens, log_probabilities = self._generate(encoded, prompt)
        return self._read(tokens, log_probabilities, no_speech=float(probabilities[self._no_speech]))

    def _generate(self, encoded: "BaseModelOutput", prompt: list[int]) -> tuple[list[int], list[float]]:
        """Return the tokens that follow the prompt, and each one's log-probability.

        Two rules of stock decoding are left out. It forbids "[music]" and the like, so Whisper makes words up instead.
        And it starts the first segment within a second, however late the speech begins.
        """
        from transformers import GenerationConfig, GenerationMixin, WhisperTimeStampLogitsProcessor

        config = GenerationConfig(
            decoder_start_token_id=self._start,
            eos_token_id=self._end,
            pad_token_id=self._end,
            suppress_tokens=list(range(self._end + 1, self._first_timestamp)),
            begin_suppress_tokens=[],
            max_length=_MAX_TOKENS,
            return_dict_in_generate=True,
            output_scores=True,
        )
        timestamp_rules = GenerationConfig(eos_token_id=self._end, no_timestamps_token_id=self._no_timestamps)
        generated = GenerationMixin.generate(
            self._model,
            encoder_outputs=encoded,
            decoder_input_ids=torch.tensor([prompt], device=self._device),
            generation_config=config,
            logits_processor=[WhisperTimeStampLogitsProcessor(timestamp_rules, len(prompt))],
        )
        output = cast("GenerateEncoderDecoderOutput", generated)
        tokens = output.sequences[0, len(prompt) :].tolist()
        steps = zip(output.scores or (), tokens, strict=True)
        return tokens, [float(logits[0].log_softmax(0)[token]) for logits, token in steps]

    def _read(self, tokens: list[int], log_probabilities: list[float], no_speech: float) -> Heard:
        """Divide the tokens into segments, each of which stands between two timestamps."""
        if len(tokens) > 1 and tokens[-1] == self._end and tokens[-2] < self._end:  # words run up to the window's end
            tokens = [*tokens[:-1], self._first_timestamp + int(WINDOW_SECONDS * _TIMESTAMPS_A_SECOND)]
        stamps = [position for position, token in enumerate(tokens) if token >= self._first_timestamp]
        segments, scores = [], []
        for opening, closing in zip(stamps[::2], stamps[1::2], strict=False):
            text = self._processor.decode(tokens[opening + 1 : closing]).strip()
            segments.append(Segment(self._seconds(tokens[opening]), self._seconds(tokens[closing]), text))
            scores.append(float(np.mean(log_probabilities[opening + 1 : closing] or [-np.inf])))
        return Heard(segments, scores, no_speech, is_cut=len(stamps) % 2 == 1 or tokens[-1] != self._end)

    def _seconds(self, timestamp: int) -> float:
        return (timestamp - self._first_timestamp) / _TIMESTAMPS_A_SECOND
