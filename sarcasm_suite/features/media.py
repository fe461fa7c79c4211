"""Sound and frames from any media file, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from sarcasm_suite._utils import limits
from sarcasm_suite.errors import SarcasmError

SAMPLE_RATE = 16_000

_PREROLL_SECONDS = 0.5  # compressed sound needs the packets before the one that is wanted
# Playlists and scripts are left out: they would make FFmpeg open other files and addresses.
_CONTAINERS = "wav,w64,mp3,flac,ogg,aac,aiff,caf,mov,matroska,avi,asf,mpeg,mpegts,flv,gif,amr"


def decode_sound(source: Path | BinaryIO, start: float | None = None, end: float | None = None) -> np.ndarray:
    """Mono float32 samples at ``SAMPLE_RATE``; none if there is no sound track. Only the stretch is decoded."""
    pieces, begins = [], None
    resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE)
    for time, frame in _frames(source, "audio", start, end):
        begins = time if begins is None else begins
        pieces += [piece.to_ndarray().mean(axis=0) for piece in resampler.resample(frame)]
    if begins is None:
        return np.zeros(0, np.float32)
    pieces += [piece.to_ndarray().mean(axis=0) for piece in resampler.resample(None)]
    first = max(round(((start or 0) - begins) * SAMPLE_RATE), 0)
    last = None if end is None else max(round((end - begins) * SAMPLE_RATE), 0)
    return np.nan_to_num(np.concatenate(pieces or [np.zeros(0, np.float32)])[first:last], posinf=1, neginf=-1)


def decode_frames(
    source: Path, fps: float, size: int, start: float | None = None, end: float | None = None
) -> Iterator[np.ndarray]:
    """Upright [size, size, 3] RGB frames, ``fps`` a second; none if there is no picture track."""
    due = start or 0.0
    for time, frame in _frames(source, "video", start, end):
        if time + 1e-6 >= due:
            pixels = frame.to_ndarray(width=size, height=size, format="rgb24", interpolation="AREA")
            yield np.rot90(pixels, round(frame.rotation / 90))
            due += (int((time - due) * fps) + 1) / fps


def _frames(source: Path | BinaryIO, kind: str, start: float | None, end: float | None) -> Iterator[tuple[float, Any]]:
    """Decoded frames with their times, from a little before ``start`` up to ``end``."""
    with _opened(source) as container:
        if not container.streams:
            raise SarcasmError(f"{source} is cut off: it has no tracks")
        cover = av.stream.Disposition.attached_pic
        stream = next((s for s in container.streams if s.type == kind and not s.disposition & cover), None)
        if stream is None or (end is not None and end <= (start or 0)):
            return
        origin = float((stream.start_time or 0) * stream.time_base)
        duration = container.duration / av.time_base if container.duration else None
        if start and duration is not None and start >= duration:
            raise SarcasmError(f"start ({start:g} s) is past the end of {source} ({duration:.1f} s)")
        _within_limit(min((each for each in (end, duration) if each is not None), default=0) - (start or 0), source)
        if kind == "video" and stream.width * stream.height > limits.PICTURE_PIXELS:
            raise SarcasmError(f"the frames of {source} are over the limit of {limits.PICTURE_PIXELS:,} pixels")
        if start and start > _PREROLL_SECONDS:
            container.seek(int((origin + start - _PREROLL_SECONDS) / stream.time_base), stream=stream)
        time = 0.0
        for frame in container.decode(stream):
            time = time if frame.time is None else frame.time - origin
            if end is not None and time >= end:
                return
            _within_limit(time - (start or 0), source)
            yield time, frame
        # An MP4 states its exact length, so a shortfall shows that the rest of the file is gone.
        if "mp4" in container.format.name and stream.duration and stream.frames > 2:
            stated = float(stream.duration * stream.time_base)
            if time < stated - max(1.0, 3 * stated / stream.frames):
                raise SarcasmError(f"{source} is cut off at {time:.1f} s of {stated:.1f} s")


def _within_limit(seconds: float, source: object) -> None:
    if seconds > limits.CLIP_SECONDS:
        raise SarcasmError(f"{source} is over the limit of {limits.CLIP_SECONDS} s for a clip; give start and end")


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[Any]:
    try:
        name = str(source.absolute()) if isinstance(source, Path) else source
        with av.open(name, options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise SarcasmError(f"{source} is cut off, or isn't sound or video that we read ({error.strerror})") from None
