"""Files whose clocks are not those of a plain MP4."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils import limits
from sarcasm_suite.features import media, speech


def seconds_shown(path, start, end, fps=1):
    return [round(each.mean() / 10) for each in media.decode_frames(Path(path), fps, 8, start, end)]


def pitches(samples):
    """For each second, its pitch over 100, or 0 for silence."""
    middles = (samples[at + 4000 : at + 12_000] for at in range(0, len(samples) - 12_000, 16_000))
    return [round(np.abs(np.fft.rfft(each)).argmax() / 50) * (np.abs(each).max() > 0.01) for each in middles]


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mpeg2video"), ("a.ts", "libx264"), ("a.mkv", "libx264")])
def test_a_stretch_between_key_frames_is_found(name, codec):
    helpers.write_film(name, np.arange(10, 30, 0.04), range(10, 30), codec)
    assert seconds_shown(name, 6.5, 9.5) == [16, 17, 18] and seconds_shown(name, 0.6, 1.5) == [10]
    assert pitches(media.decode_sound(Path(name), 6, 9)) == [17, 18, 19]


def test_tracks_that_start_apart_stay_in_step():
    helpers.write_film("late-sound.mkv", np.arange(0, 8, 0.04), [3, 4, 6, 7])
    assert pitches(media.decode_sound(Path("late-sound.mkv"))) == [0, 0, 0, 4, 5, 0, 7, 8]
    assert pitches(media.decode_sound(Path("late-sound.mkv"), 2, 5)) == [0, 4, 5]
    helpers.write_film("late-picture.mkv", np.arange(3, 8, 0.04), range(8))
    assert seconds_shown("late-picture.mkv", 1.5, 6) == [3, 3, 3, 4, 5]


def test_sound_may_change_from_stereo_to_surround():
    for layout, second in (("stereo", 2), ("5.1", 4)):
        helpers.write_film(f"{second}.ts", [], [second, second + 1], layout=layout)
    Path("both.ts").write_bytes(Path("2.ts").read_bytes() + Path("4.ts").read_bytes())
    assert pitches(media.decode_sound(Path("both.ts"))) == [3, 4, 5, 6]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_held_frame_is_seen_for_as_long_as_it_is_held(name):
    helpers.write_film(name, [0, 1, 7, 8, 9], range(10))
    assert seconds_shown(name, 3, 5) == [1, 1] and seconds_shown(name, 5, 9) == [1, 1, 7, 8]


def test_a_clip_that_is_already_cut_is_used_whole():
    helpers.write_film("a.mp4", np.arange(0, 4, 0.04), range(4))
    assert seconds_shown("a.mp4", 600, 604.3) == seconds_shown("a.mp4", 2, 6) == [0, 1, 2, 3]
    assert pitches(media.decode_sound(Path("a.mp4"), 600, 604.3)) == [1, 2, 3, 4]
    assert seconds_shown("a.mp4", 2, 4.5) == [2, 3]
    with pytest.raises(ss.SarcasmError, match="If the clip is already cut, leave start and end out"):
        seconds_shown("a.mp4", 600, 620)


def test_data_check_decodes_the_clips(cli, monkeypatch):
    monkeypatch.setattr(limits, "CLIP_SECONDS", 5)
    helpers.write_film("good.mp4", np.arange(0, 4, 0.04), range(4))
    soundfile.write("long.wav", np.zeros(8000 * 9), 8000)
    whole = Path("good.mp4").read_bytes()
    Path("corrupt.mp4").write_bytes(whole[:3000] + bytes(len(whole) // 3) + whole[3000 + len(whole) // 3 :])
    rows = [{"id": name, "turns": ["A: b"], "video": name} for name in ("good.mp4", "long.wav", "corrupt.mp4")]
    helpers.write_lines(Path("d.jsonl"), [*rows, rows[0] | {"id": "cut", "start": 70, "end": 74}])
    found = json.loads(cli("data", "check", "d.jsonl", "--json", status=2).out)
    assert [each["id"] for each in found["broken"]] == ["long.wav", "corrupt.mp4"]
    assert "over the limit" in found["broken"][0]["cause"] and found["splits"]["all"]["records"] == 2
    assert found["repairs"] == {"Clips that are already cut, and so are used whole": 1}


def test_espeak_gets_a_byte_that_it_may_drop(monkeypatch):
    given = []
    done = subprocess.CompletedProcess([], 0, b"")
    monkeypatch.setattr(subprocess, "run", lambda _, input, **options: given.append(input) or done)
    speech.Espeak("it")("perché")
    assert given == ["perché\n".encode()]


@pytest.mark.parametrize(
    ("sound", "picture", "widths"), [("whisper", "dinov2", (32, 32)), ("wav2vec2", "r3d_18", (32, 512))]
)
def test_networks_describe_clips_and_their_features_are_exported_by_id(cli, backbones, sound, picture, widths):
    helpers.write_film("a.mp4", np.arange(0, 4, 0.04), range(4))
    rows = [{"id": f"turn {n}", "turns": ["A: b"], "video": "a.mp4", "start": 2 * n, "end": 2 * n + 2} for n in (0, 1)]
    settings = {"audio_extractor": backbones[sound], "video_encoder": backbones.get(picture, picture)}
    settings |= {"video_pretrained": picture in backbones, "video_size": 32}
    flags = helpers.as_flags({f"model.features.{name}": value for name, value in settings.items()})
    data = helpers.write_lines(Path("d.jsonl"), [*rows, {"id": "mute", "turns": ["A: b"]}])
    cli("features", data, *flags, "--model.modalities", "[audio, video]", "--export", "out")
    for name, frames, width in zip(("audio", "video"), (20, 3), widths, strict=True):
        with np.load(f"out/{name}.npz") as arrays:
            assert list(arrays) == ["turn 0", "turn 1"] and arrays["turn 0"].shape == (frames, width)
            assert not np.allclose(arrays["turn 0"], arrays["turn 1"])
