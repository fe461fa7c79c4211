import base64
import io
import shutil
import time
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
import soundfile

import helpers
import sarcasm_suite as ss
from sarcasm_suite.features.pronunciation import Pronouncer, find_words
from sarcasm_suite.features.speech import Espeak, GoogleSpeech

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


def test_words_are_spoken_without_case_or_punctuation():
    assert [word for *_, word in find_words("Maya...DON’T 🙄 वाह!")] == ["maya", "don't", "वाह"]


@needs_espeak
def test_another_spelling_is_nearer_than_another_word():
    words = ["paani", "pani", "kamra", "kamraa", "bhai", "school", "raat", "subah", "doodh"]
    vectors = np.stack(list(map(Pronouncer(ss.FeatureSettings(), "cache"), words)))
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=-1) + 1e9 * np.eye(len(words))
    assert distances.argmin(1)[:4].tolist() == [1, 0, 3, 2]


@needs_espeak
def test_each_word_is_spoken_once_for_each_setting():
    assert Pronouncer(ss.FeatureSettings(), "cache").prepare(["ek", "do", "ek", "वाह"]) == 3
    assert Pronouncer(ss.FeatureSettings(), "cache").prepare(["ek", "do", "वाह"]) == 0
    next(Path("cache").rglob("*.npy")).write_bytes(b"\x93NUM")
    assert Pronouncer(ss.FeatureSettings(), "cache").prepare(["ek", "do", "वाह"]) == 1
    other = Pronouncer(ss.FeatureSettings(descriptor="egemaps", voice="hi"), "cache")
    assert other.prepare(["ek"]) == 1 and other("ek").shape == (88,) and np.isfinite(other("ek")).all()


@needs_espeak
def test_text_is_never_an_argument(tmp_path):
    assert len(Espeak("en")("-w out.wav")) > 1000 and not list(tmp_path.iterdir())
    with pytest.raises(ss.SarcasmError, match="not the name of a voice"):
        ss.FeatureSettings(voice="-w out.wav")


def test_without_espeak_training_goes_on_unless_it_is_required(cli, tiny, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    flags = tiny("moses", model__modalities="[pronunciation]", data__features="cache")
    assert "Going on without pronunciation" in cli("fit", "moses", *flags).err
    assert (
        "apt-get install espeak-ng" in cli("fit", "moses", *flags, "--model.require", "[pronunciation]", status=2).err
    )
    with pytest.raises(ss.SarcasmError, match="apt-get install espeak-ng"):
        Pronouncer(ss.FeatureSettings(), "cache")("new")


def reply(samples):
    sound = io.BytesIO()
    soundfile.write(sound, samples, 24_000, format="MP3")
    return 200, b')]}\'\n[["wrb.fr","jQ1olc","[\\"' + base64.b64encode(sound.getvalue()) + b'\\"]",null]]'


SPOKEN = reply(0.3 * np.sin(np.arange(9000) ** 1.2 / 40))


def google(monkeypatch, url):
    monkeypatch.setenv("SARCASM_GTTS_URL", url)
    pronouncer = Pronouncer(ss.FeatureSettings(synthesiser="gtts"), "cache", allow_gtts=True)
    pronouncer.voices = [GoogleSpeech("hi", timeout=0.3, pauses=(0.01, 0.02))]
    return pronouncer


def test_gtts_tries_again_after_a_refusal_or_a_silence(monkeypatch):
    asked = []

    def answer(_path, body):
        asked.append(urllib.parse.unquote(body.decode()))
        time.sleep(0.6 * (len(asked) == 2))
        return (429, b"") if len(asked) == 1 else SPOKEN

    with helpers.loopback(answer) as url:
        assert np.isfinite(google(monkeypatch, url)("namaste")).all()
    assert len(asked) == 3 and "namaste" in asked[0]


def test_gtts_keeps_what_it_has_and_never_caches_an_empty_reply(monkeypatch):
    with (
        helpers.loopback(lambda _, body: (200, b"[]") if b"teen" in body else SPOKEN) as url,
        pytest.raises(ss.SarcasmError, match="'teen': the reply held no sound"),
    ):
        google(monkeypatch, url).prepare(["ek", "do", "teen"])
    with helpers.loopback(lambda *_: SPOKEN) as url:
        assert google(monkeypatch, url).prepare(["ek", "do", "teen"]) == 1


def test_a_stored_gtts_model_sends_nothing_unasked(cli, tiny, monkeypatch):
    asked = []
    with helpers.loopback(lambda _, body: asked.append(body) or SPOKEN) as url:
        monkeypatch.setenv("SARCASM_GTTS_URL", url)
        cli("fit", "moses", *tiny("moses", model__modalities="[pronunciation]", model__features__synthesiser="gtts"))
        asked.clear()
        assert "--allow-gtts" in cli("predict", "runs/moses", "--text", "Asha: private", status=2).err and not asked
        cli("predict", "runs/moses", "--text", "Asha: private", "--allow-gtts")
        assert len(asked) == 1


@pytest.mark.parametrize("way", ["init", "resume", "config", "features", "study", "checkpoint"])
def test_no_path_reaches_gtts_without_consent(cli, tiny, dialogues, monkeypatch, way):
    asked = []
    flags = tiny("moses", model__modalities="[pronunciation]", trainer__limit_train_batches=1)
    Path("s.yaml").write_text("{kind: moses, scores: [rouge1], base: [run/config.yaml], rows: [{name: a}]}")
    words = {
        "init": ["fit", "moses", "--init", "run", *flags],
        "resume": ["fit", "moses", "--out", "run", "--resume"],
        "config": ["fit", "moses", "--config", "run/config.yaml"],
        "features": ["features", dialogues, "--config", "run/config.yaml"],
        "study": ["study", "s.yaml"],
    }.get(way)
    with helpers.loopback(lambda _, body: asked.append(body) or SPOKEN) as url:
        monkeypatch.setenv("SARCASM_GTTS_URL", url)
        cli("fit", "moses", *flags, "--model.features.synthesiser", "gtts", "--out", "run")
        monkeypatch.setenv("SARCASM_CACHE", "empty")
        asked.clear()
        if way == "checkpoint":
            with pytest.raises(ss.SarcasmError, match="allow_gtts=True"):
                ss.MOSES.load_from_checkpoint("run/last.ckpt").predictor().explain("Asha: private")
            assert not asked
            return
        assert "--allow-gtts" in cli(*words, status=1 if way == "study" else 2).err and not asked
        cli(*words, "--allow-gtts")
        assert asked
