"""Transcription by a tiny Whisper whose weights are set by hand, so that it says "red" from 12 s to 24 s."""

import shutil
from pathlib import Path

import httpx2
import numpy as np
import pytest
import soundfile
import transformers
from huggingface_hub import constants

from sarcasm_suite._utils.files import file_digest
from sarcasm_suite.features import whisper
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.sound_networks import SoundEncoder
from sarcasm_suite.features.transcription import Transcriber

SPECIAL = ["endoftext", "startoftranscript", "en", "hi", "translate", "transcribe", "nospeech", "notimestamps"]
VOCABULARY = ["red", *(f"<|{name}|>" for name in SPECIAL), *(f"<|{step / 50:.2f}|>" for step in range(1501))]
NEXT_TOKEN = {
    "<|startoftranscript|>": "<|12.00|>",
    "<|transcribe|>": "<|20.00|>",
    "<|12.00|>": "red",
    "<|20.00|>": "red",
    "red": "<|24.00|>",
    "<|24.00|>": "<|endoftext|>",
}
SAID = [(12, 24, "red")]


@pytest.fixture(scope="module")
def tiny_whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    ids = {token: number for number, token in enumerate(VOCABULARY)}
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config = transformers.WhisperConfig(
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], ids["<|endoftext|>"]),
        decoder_start_token_id=ids["<|startoftranscript|>"],
        vocab_size=len(ids),
        d_model=16,
        tie_word_embeddings=False,
        begin_suppress_tokens=None,
    )
    model = transformers.WhisperForConditionalGeneration(config).requires_grad_(False)
    for weight in model.parameters():
        weight.zero_()
    model.model.decoder.layer_norm.weight.fill_(1)
    for dimension, (token, following) in enumerate(NEXT_TOKEN.items()):
        model.model.decoder.embed_tokens.weight[ids[token], dimension] = 1
        model.proj_out.weight[ids[following], dimension] = 10
    model.generation_config = transformers.GenerationConfig(
        eos_token_id=ids["<|endoftext|>"],
        decoder_start_token_id=ids["<|startoftranscript|>"],
        no_timestamps_token_id=ids["<|notimestamps|>"],
        is_multilingual=False,
        max_initial_timestamp_index=50,  # as in OpenAI's models
    )
    model.save_pretrained(folder)
    tokenizer = transformers.WhisperTokenizer(vocab=ids, merges=[])
    transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(), tokenizer).save_pretrained(folder)
    return folder


def recording(silent_seconds=0):
    hum = np.cos(np.arange(16_000 * (25 - silent_seconds))) / 2
    soundfile.write("talk.wav", np.r_[np.zeros(16_000 * silent_seconds), hum], 16_000)
    return Path("talk.wav")


def test_speech_that_starts_late_keeps_its_time(tiny_whisper):
    assert Transcriber(str(tiny_whisper), "cache")(recording()) == SAID


def test_a_segment_starts_no_earlier_than_its_sound(tiny_whisper):
    assert Transcriber(str(tiny_whisper), "cache")(recording(silent_seconds=13)) == [(13, 24, "red")]


def test_a_transcript_that_was_cached_with_wrong_times_is_made_again(tiny_whisper):
    earlier = Shelf("cache", "speech", {"extractor": str(tiny_whisper)})
    earlier.put_value((file_digest(recording()), 0.0), [[[0, 24, "red"]], 30])
    assert Transcriber(str(tiny_whisper), "cache")(Path("talk.wav")) == SAID


@pytest.mark.parametrize(("multilingual", "start"), [(False, 12), (True, 20)])
def test_a_whisper_needs_no_generation_config(tiny_whisper, monkeypatch, multilingual, start):
    shutil.copytree(tiny_whisper, "bare", ignore=shutil.ignore_patterns("generation_config.json"))
    if multilingual:
        monkeypatch.setattr(whisper, "_MULTILINGUAL_VOCABULARY", len(VOCABULARY))
    assert Transcriber("bare", "cache")(recording()) == [(start, 24, "red")]


def test_a_cached_whisper_asks_the_hub_nothing(tiny_whisper, monkeypatch, tmp_path):
    repository, commit = tmp_path / "hub" / "models--someone--whisper", "0" * 40
    shutil.copytree(tiny_whisper, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    requests = []

    def send_nothing(_client, request, **_):
        requests.append(request.url)
        return httpx2.Response(404, request=request)

    monkeypatch.setattr(httpx2.Client, "send", send_nothing)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert Transcriber("someone/whisper", "cache")(recording()) == SAID
    assert SoundEncoder(FeatureSettings(audio_extractor="someone/whisper"))(np.ones(16_000, "f")).shape == (10, 16)
    assert not requests
