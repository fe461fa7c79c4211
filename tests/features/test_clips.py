import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from safetensors.numpy import save_file

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils import limits
from sarcasm_suite.data.sample.dialogues import write_clip
from sarcasm_suite.features import media
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.features.store import FeatureStore, Origin

SETTINGS = {"video_encoder": "test_resnet", "video_pretrained": False, "video_size": 32}


def tone(seconds, rate=16_000, pitch=220):
    return 0.5 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)


def frames(modality="audio", expected=None, settings=None, **fields):
    store = FeatureStore(ss.FeatureSettings(**SETTINGS | (settings or {})), "cache")
    return store.frames(ss.Dialogue([("A", "b")], **fields), modality, expected)


def silent_film(path, seconds, **options):
    """Each frame's brightness is ten times its second."""
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream("mpeg4", 6, width=32, height=32)
        for n in range(6 * seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), n // 6 * 10, np.uint8))))
        container.mux(stream.encode(None))
    return Path(path)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_U8"),
        ("a.wav", 44_100, 2, "PCM_16"),
        ("a.wav", 48_000, 6, "FLOAT"),
        ("a.flac", 96_000, 2, "PCM_24"),
        ("a.mp3", 22_050, 2, None),
        ("a.m4a", 32_000, 1, None),
    ],
)
def test_any_sound_is_decoded_and_cut_to_its_stretch(name, rate, channels, subtype):
    samples = np.concatenate([tone(3, rate), tone(1, rate, 440), tone(2, rate, 880)])
    if name == "a.m4a":
        with av.open(name, "w") as container:
            frame = av.AudioFrame.from_ndarray(samples[None].astype("f"), "fltp", "mono")
            frame.sample_rate, stream = rate, container.add_stream("aac", rate, layout="mono")
            container.mux([*stream.encode(frame), *stream.encode(None)])
    else:
        soundfile.write(name, np.tile(samples[:, None], channels), rate, subtype)
    stretch = media.decode_sound(Path(name), 3, 4)
    assert len(stretch) == pytest.approx(16_000, abs=40) and np.abs(stretch).max() == pytest.approx(0.5, abs=0.15)
    assert [pitch_of(part) for part in (stretch[:1600], stretch[-1600:])] == [440, 440]


def test_a_stretch_of_a_long_video_is_sought_not_decoded_from_the_start():
    film = silent_film("film.mp4", 24)
    assert [round(each.mean() / 10) for each in media.decode_frames(film, 1.5, 8, 20, 22)] == [20, 20, 21]
    assert next(media._frames(film, "video", 20, 22))[0] > 15


@pytest.mark.parametrize("extractor", ["egemaps", "librosa"])
def test_silence_a_blip_and_full_scale_give_finite_features(extractor):
    for samples, expected in ((np.zeros(16_000), 10), (tone(0.01), 1), (np.sign(tone(2)), 20)):
        soundfile.write("a.wav", samples, 16_000, "FLOAT")
        found = frames(audio="a.wav", settings={"audio_extractor": extractor})
        assert found.values.shape == (expected, 25) and np.isfinite(found.values).all()
        assert found.origin == (extractor, 25)


def test_a_long_clip_is_pooled_not_cut_off():
    soundfile.write("a.wav", np.concatenate([np.zeros(48_000), tone(1)]), 16_000)
    values = frames(audio="a.wav", settings={"max_audio_frames": 4}).values
    assert len(values) == 4 and values[3, 0] > 10 * values[0, 0]  # loudness
    assert values[3, 10] == pytest.approx(12 * np.log2(220 / 27.5), abs=2)  # pitch in semitones


def test_absent_tracks_are_absent_modalities():
    film = silent_film("film.mp4", 2)
    soundfile.write("a.wav", tone(1), 16_000)
    assert frames("audio", video=film) is None and len(frames("video", video=film).values) == 3
    assert frames("video", video="a.wav") is None and frames(audio="a.wav", start=0.5, end=0.5) is None


def test_what_can_t_be_used_is_refused_with_its_cause(monkeypatch):
    film = silent_film("film.mp4", 20, movflags="faststart")
    Path("cut.mp4").write_bytes(film.read_bytes()[: film.stat().st_size * 7 // 10])
    Path("head.mp4").write_bytes(film.read_bytes()[:60])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile film.mp4\n")
    for fields, message in (
        ({"video": "cut.mp4"}, "cut off"),
        ({"video": "head.mp4"}, "cut off"),
        ({"video": "list.mp4"}, "isn't sound or video"),
        ({"video": film, "start": 3, "end": 1}, "before start"),
        ({"video": film, "start": 30}, "past the end"),
    ):
        with pytest.raises(ss.SarcasmError, match=message):
            frames("video", **fields)
    monkeypatch.setattr(limits, "CLIP_SECONDS", 5)
    with pytest.raises(ss.SarcasmError, match="over the limit"):
        frames("video", video=film)


def test_own_arrays_and_their_origin():
    np.save("a.npy", np.ones((1, 3, 4)))
    save_file({"audio": np.ones(4, "f"), "video": np.ones((2, 2), "f")}, "b.safetensors")
    assert frames(audio="a.npy").values.shape == (3, 4) and frames(audio="b.safetensors").values.shape == (1, 4)
    for expected in (Origin("array files", 5), Origin("egemaps", 4)):
        with pytest.raises(ss.SarcasmError, match=f"array files, 4 wide, but the model's are from {expected}"):
            frames(audio="a.npy", expected=expected)
    for array, message in ((np.full((2, 2), np.nan), "NaN"), (np.array([{}]), "isn't a readable array")):
        np.save("a.npy", array)
        with pytest.raises(ss.SarcasmError, match=message):
            frames(audio="a.npy")


def test_a_shelf_is_safe_in_parallel_and_has_a_version():
    def use(_):
        shelf = Shelf("cache", "audio", {})
        shelf.put("key", np.ones((500, 500)))
        return shelf.get("key").sum()

    assert set(ThreadPoolExecutor(4).map(use, range(16))) == {250_000}
    next(Path("cache").glob("*/shelf.json")).write_text('{"format_version": 2}')
    with pytest.raises(ss.SarcasmError, match="format version 2"):
        Shelf("cache", "audio", {})


def test_from_media_files_to_an_explanation_that_the_clip_changes(cli, tiny, monkeypatch):
    for name, mood in (("up", 0.6), ("down", -0.6)):
        write_clip(Path(f"{name}.mp4"), mood, mood)
    Path("bad.mp4").write_text("nothing")
    clips = ["up", "down"] * 4 + ["bad"]
    records = [
        {"id": f"r{n}", "turns": ["A: so"], "explanation": c, "video": f"{c}.mp4", "split": "val" if n < 2 else "train"}
        for n, c in enumerate(clips)
    ]
    data = helpers.write_lines(Path("d.jsonl"), records)
    settings = helpers.as_flags({f"model.features.{name}": value for name, value in SETTINGS.items()})
    compute = ["features", data, *settings, "--model.modalities", "[audio, video]", "--skip-invalid"]
    assert "Computed 4 new" in cli(*compute).out and "Computed 0 new" in cli(*compute).out
    flags = [*tiny("moses", data__root=data), *settings]
    assert "id r8: " in cli("fit", "moses", *flags, status=2).err
    assert "audio (egemaps, 25 wide; 6 of 7 dialogues)" in cli("fit", "moses", *flags, "--skip-invalid").err

    shutil.move("runs/moses/model", "moved")
    monkeypatch.setenv("SARCASM_CACHE", "empty")
    assert Path("moved/video_encoder.safetensors").is_file()
    result = json.loads(cli("predict", "moved", "--text", "A: so", "--video", "up.mp4", "--details").out)
    assert result["explanation"] is not None and set(result["gates"]) == {"audio", "video"}
    model = ss.load("moved").module
    up, down = (model.network(model.collator(True)([ss.Dialogue([("A", "so")], video=f"{c}.mp4")])) for c in clips[:2])
    assert not torch.allclose(up, down)
    rows = helpers.read_lines(cli("predict", "moved", data, "--skip-invalid").out)
    assert [row["id"] for row in rows if "error" in row] == ["r8"] and len(rows) == 9


def test_published_features_are_joined_by_content_not_position(cli, tiny):
    rows = [
        {
            "episode_name": "e",
            "start_time": f"00:00:0{n % 2}",
            "end_time": "00:01:00",
            "target_utterance": f"line {n // 2}",
        }
        | {"target_speaker": "A", "code_mixed_explanation": "x"}
        for n in range(4)
    ]
    for folder in ("wits", "f/Audio"):
        Path(folder).mkdir(parents=True)
    for split in ("train", "val"):
        Path(f"wits/{split}_text.json").write_text(json.dumps(dict(enumerate(rows))))
    frame = pd.DataFrame(rows)
    frame.assign(audio_feats=[np.full((3, 154), n) for n in range(4)])[::-1].to_pickle("f/Audio/train_audio.p")
    frame.assign(video_feats=[[np.full((2, 2048), n)] for n in range(4)])[1:].to_pickle("f/train_visual_features.pkl")
    assert "--trust-pickle" in cli("features", "wits", "--import", "f", status=2).err
    result = cli("features", "wits", "--import", "f", "--trust-pickle", "--out", "cache")
    assert "No video row for: train-0, val-0" in result.err
    store = FeatureStore(ss.FeatureSettings(), "cache")
    assert [store.frames(each, "audio").values[0, 0] for each in ss.read("wits", "train")] == [0, 1, 2, 3]
    told = cli("fit", "moses", *tiny("moses", data__root="wits", data__features="cache")).err
    assert "audio (published WITS features, 154 wide; 4 of 4" in told and "2048 wide; 3 of 4" in told
