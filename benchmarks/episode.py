"""The time and memory that the starters take for an episode, with its subtitles and without.

python benchmarks/episode.py data/mustard [--keep DIR]

An episode is MUStARD's clips end to end. Each run is a new process, with nothing cached but the engines' conversions.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import av
import numpy as np
import pysubs2
from commands import run

import sarcasm_suite as ss
from sarcasm_suite._utils.files import cache_home
from sarcasm_suite.features.media import SAMPLE_RATE, decode_sound

MINUTES, FPS, SIZE = (5, 20), 12, (320, 180)


def make_episode(dialogues: Sequence[ss.Dialogue], minutes: int, video: Path, subtitles: Path) -> None:
    cues, samples, shown = pysubs2.SSAFile(), 0, 0
    with av.open(video, "w") as file:
        picture = file.add_stream("libx264", FPS, {"preset": "ultrafast"}, width=SIZE[0], height=SIZE[1])
        sound = file.add_stream("aac", SAMPLE_RATE, layout="mono")
        for dialogue in cycle(dialogues):
            heard = av.AudioFrame.from_ndarray(decode_sound(dialogue.video, None, None)[None], "fltp", "mono")
            heard.sample_rate, heard.time_base, heard.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), samples
            file.mux(sound.encode(heard))
            start, samples = samples / SAMPLE_RATE, samples + heard.samples
            end = samples / SAMPLE_RATE
            with av.open(dialogue.video) as clip:
                frames = [each.reformat(*SIZE).to_ndarray(format="rgb24") for each in clip.decode(video=0)]
            for index in np.linspace(0, len(frames) - 1, round(end * FPS) - shown, dtype=int):
                frame = av.VideoFrame.from_ndarray(frames[index])
                frame.pts, shown = shown, shown + 1
                file.mux(picture.encode(frame))
            cues.append(pysubs2.SSAEvent(round(1000 * start), round(1000 * end), str(dialogue.turns[-1])))
            if end >= 60 * minutes:
                break
        file.mux([*picture.encode(), *sound.encode()])
    cues.save(str(subtitles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mustard")
    parser.add_argument("--keep", type=Path, help="a folder for the episodes and their reports")
    args = parser.parse_args()
    dialogues, engines = [each for each in ss.read(args.mustard) if each.video], cache_home() / "engines"
    run("explain-and-classify", "--text", "Oh good. Rain again.")  # converts the starters
    with tempfile.TemporaryDirectory() as temporary:
        (folder := args.keep or Path(temporary)).mkdir(exist_ok=True)
        os.environ["SARCASM_CACHE"] = str(cache := Path(temporary, "cache"))
        for minutes in MINUTES:
            video, subtitles = folder / f"{minutes}.mp4", folder / f"{minutes}-cues.srt"
            make_episode(dialogues, minutes, video, subtitles)
            for name, flags in {"subtitles": ["--subtitles", subtitles], "whisper": []}.items():
                cache.mkdir()
                (cache / "engines").symlink_to(engines)
                outputs = ["--out", folder / f"{minutes}-{name}.jsonl", "--report", folder / f"{minutes}-{name}.html"]
                seconds, peak = run("explain-and-classify", video, *flags, *outputs)
                share = seconds / 60 / minutes
                print(
                    f"{minutes} minutes, {name}: {seconds:.0f} s, {share:.2f} of its length, {peak:.0f} MB", flush=True
                )
                shutil.rmtree(cache)


if __name__ == "__main__":
    main()
