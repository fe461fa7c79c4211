"""The sample's dialogues, from ``dialogues.yaml``, and the synthetic clips that some of them name."""

import random
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import yaml
from PIL import Image, ImageDraw

from sarcasm_suite.records import Dialogue, Fields, Turn

# For each way of answering: sarcasm, humour, emotion; and its clip's pitch slope and smile.
_ANSWERS = {
    "sarcasm": (1, 1, "contempt", -0.3, 0.4),
    "joke": (0, 1, "joy", 0.6, 1.0),
    "joy": (0, 0, "joy", 0.4, 0.8),
    "neutral": (0, 0, "neutral", 0.0, 0.0),
    "sadness": (0, 0, "sadness", -0.5, -0.8),
    "anger": (0, 0, "anger", 0.2, -0.5),
}
_RATE, _FPS, _SECONDS, _SIDE = 16_000, 4, 2, 64
_SHARE_WITH_CLIP = 0.25


def make(folder: Path) -> list[Dialogue]:
    """A held-out dialogue has lines that training has too, under other names."""
    rng = random.Random(0)
    for answer, (*_, slope, smile) in _ANSWERS.items():
        write_clip(folder / "clips" / f"{answer}.mp4", slope, smile)
    return [
        Dialogue(
            turns,
            id=str(number),
            split={0: "val", 1: "test"}.get(number % 10, "train"),
            explanation=meaning,
            target=turns[0].speaker if meaning else None,
            labels=dict(zip(("sarcasm", "humour", "emotion"), _ANSWERS[answer][:3], strict=True)),
            video=folder / "clips" / f"{answer}.mp4" if rng.random() < _SHARE_WITH_CLIP else None,
            extra={"origin": "model-written"},
        )
        for number, (turns, answer, meaning) in enumerate(drafts(rng), 1)
    ]


def drafts(rng: random.Random) -> list[tuple[list[Turn], str, str | None]]:
    """The turns of each dialogue, the way in which it is answered, and what that means. They are shuffled."""
    script = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    found = [draft for language in script.values() for draft in _drafts(language, rng)]
    rng.shuffle(found)
    return found


def _drafts(language: Fields, rng: random.Random) -> Iterator[tuple[list[Turn], str, str | None]]:
    for scene in language["scenes"]:
        replies = [(answer, reply) for answer in _ANSWERS for reply in scene.get(answer, ())]
        for line in scene["says"]:
            for answer, reply in replies:
                first, second = rng.sample(language["names"], 2)
                meaning = scene["mock"].format(s=second, t=first) if answer == "sarcasm" else None
                yield [Turn(first, line), Turn(second, reply)], answer, meaning


def write_clip(path: Path, slope: float, smile: float) -> None:
    """Two seconds of a drawn face and a hum whose pitch rises or falls."""
    path.parent.mkdir(parents=True, exist_ok=True)
    face = Image.new("RGB", (_SIDE, _SIDE), "lightblue")
    draw = ImageDraw.Draw(face)
    draw.ellipse((6, 6, 58, 58), "gold")
    for x in (22, 42):
        draw.circle((x, 26), 3, "black")
    draw.line([(20, 44), (32, 44 + 8 * smile), (44, 44)], "black", 3)
    time = np.arange(_RATE * _SECONDS) / _RATE
    phase = 2 * np.pi * np.cumsum(180 * 2 ** (slope * time)) / _RATE
    sound = av.AudioFrame.from_ndarray(
        (0.3 * np.sin(phase) + 0.1 * np.sin(2 * phase)).astype("f")[None], "fltp", "mono"
    )
    sound.sample_rate = _RATE
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", _FPS, width=_SIDE, height=_SIDE)
        audio = container.add_stream("aac", _RATE, layout="mono")
        for frame in [*(av.VideoFrame.from_image(face) for _ in range(_FPS * _SECONDS)), None]:
            container.mux(video.encode(frame))
        container.mux([*audio.encode(sound), *audio.encode(None)])
