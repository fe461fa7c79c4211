"""Sound and frames from any media file, through PyAV. Times count from the file's start, which its tracks share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias, TypeVar, cast

import av
import numpy as np
from av.container import InputContainer

from sarcasm_suite._utils import limits
from sarcasm_suite.errors import SarcasmError

SAMPLE_RATE = 16_000

Track: TypeAlias = av.AudioStream | av.VideoStream
TrackKind: TypeAlias = Literal["audio", "video"]
Frame = TypeVar("Frame", av.AudioFrame, av.VideoFrame)

_PREROLL_SECONDS = 0.5  # compressed sound needs the packets before the one that is wanted
_GAP_SECONDS = 0.1  # in a sound track. Anything shorter is the rounding of its time stamps
_HELD_SECONDS = 0.25  # the nearest later frame stands for a moment, unless it is further away than this
# Playlists and scripts are left out: they would make FFmpeg open other files and addresses.
_CONTAINERS = "wav,w64,mp3,flac,ogg,aac,aiff,caf,mov,matroska,avi,asf,mpeg,mpegts,flv,gif,amr"


def decode_sound(source: Path | BinaryIO, start: float | None = None, end: float | None = None) -> np.ndarray:
    """Decode mono float32 samples at ``SAMPLE_RATE``; none if there is no sound track. Only the stretch is decoded."""
    start, end = stretch(source, start, end)
    pieces: list[np.ndarray] = []
    resampler: av.AudioResampler | None = None
    resampled_format = None  # which may change in the middle of a track
    begins = None  # the time of the first sample in the pieces
    reached = start

    def add(frame: av.AudioFrame | None) -> None:
        """Resample a frame into the pieces. None flushes the resampler."""
        if resampler:
            pieces.extend(each.to_ndarray().mean(axis=0) for each in resampler.resample(frame))

    for time, frame in _frames(source, av.AudioFrame, start, end):
        gap = min(time, np.inf if end is None else end) - reached
        frame_format = (frame.format.name, frame.layout.name, frame.sample_rate)
        if frame_format != resampled_format or gap > _GAP_SECONDS:
            add(None)
            resampler, resampled_format = av.AudioResampler("fltp", rate=SAMPLE_RATE), frame_format
        if begins is None:
            begins = start if gap > _GAP_SECONDS else time
        if gap > _GAP_SECONDS:
            pieces.append(np.zeros(round(gap * SAMPLE_RATE), np.float32))
        add(frame)
        reached = time + frame.samples / frame.sample_rate
    add(None)
    if begins is None or not pieces:
        return np.zeros(0, np.float32)
    first = max(round((start - begins) * SAMPLE_RATE), 0)
    last = None if end is None else max(round((end - begins) * SAMPLE_RATE), 0)
    return np.nan_to_num(np.concatenate(pieces)[first:last], posinf=1, neginf=-1)


def decode_frames(
    source: Path, fps: float, size: int, start: float | None = None, end: float | None = None
) -> Iterator[np.ndarray]:
    """Yield upright [size, size, 3] RGB frames, ``fps`` a second; none if there is no picture track."""

    def pixels(frame: av.VideoFrame) -> np.ndarray:
        rgb = frame.to_ndarray(width=size, height=size, format="rgb24", interpolation="AREA")
        return np.rot90(rgb, round(frame.rotation / 90))

    start, end = stretch(source, start, end)
    stop = np.inf if end is None else end
    due = start  # the moment that the next yielded frame stands for
    shown: av.VideoFrame | None = None
    shown_until = 0.0
    for time, frame in _frames(source, av.VideoFrame, start, end):
        while due + _HELD_SECONDS < time and due < stop:
            yield pixels(shown or frame)
            due += 1 / fps
        if due <= time + 1e-6 and time < stop:
            yield pixels(frame)
            due += (int((time - due) * fps) + 1) / fps
        shown, shown_until = frame, min(time + _lasts(frame), stop)
    while shown and (due + _HELD_SECONDS < shown_until or due == start):  # the last frame stays on the screen
        yield pixels(shown)
        due += 1 / fps


def check_clip(path: Path, start: float | None, end: float | None) -> None:
    """Decode the stretch, which is the only way to find a corrupt one."""
    start, end = stretch(path, start, end)
    for _ in chain(_frames(path, av.AudioFrame, start, end), _frames(path, av.VideoFrame, start, end)):
        pass


def stretch(source: Path | BinaryIO, start: float | None, end: float | None) -> tuple[float, float | None]:
    """Return the start and end to decode. A cut clip that still has its episode's times is used whole."""
    if not start or not isinstance(source, Path) or (length := duration(source)) is None:
        return start or 0.0, end
    slack = max(1.0, length / 10)
    if end is not None and abs(end - start - length) <= slack and (start >= length or end > length + slack):
        return 0.0, None
    if start >= length:
        raise SarcasmError(
            f"start ({start:g} s) is past the end of {source} ({length:.1f} s). If the clip is already cut, leave "
            "start and end out"
        )
    return start, end


def duration(path: Path) -> float | None:
    with opened(path) as container:
        return container.duration / av.time_base if container.duration else None


@lru_cache(maxsize=4096)
def has_uneven_timing(path: Path, digest: str) -> bool:
    """Return whether it is an MPEG stream, its tracks start apart or its frame rate varies.

    ``digest`` makes a changed file miss the remembered answer.
    """
    with opened(path) as container:
        tracks = [track for track in (_track(container, "audio"), _track(container, "video")) if track]
        starts = [_seconds(track.start_time, track.time_base) for track in tracks] or [0]
        rates = [
            (float(track.average_rate or 0), float(track.base_rate or 0)) for track in tracks if track.type == "video"
        ]
        varies = any(abs(mean - base) > base / 10 or mean * _HELD_SECONDS < 1 for mean, base in rates)
        return container.format.name.startswith("mpeg") or max(starts) - min(starts) > _GAP_SECONDS or varies


@contextmanager
def opened(source: Path | BinaryIO) -> Iterator[InputContainer]:
    """Open a media file. FFmpeg's errors within the block become one that names it."""
    try:
        name = str(source.absolute()) if isinstance(source, Path) else source
        with av.open(name, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore") as container:
            if not container.streams:
                raise SarcasmError(f"{source} is cut off: it has no tracks")
            yield container
    except av.FFmpegError as error:
        raise SarcasmError(f"{source} is cut off, or isn't sound or video that we read ({error.strerror})") from None


def _frames(
    source: Path | BinaryIO, frame_type: type[Frame], start: float, end: float | None
) -> Iterator[tuple[float, Frame]]:
    """Yield frames with their times, from one at or before ``start`` to the first at or after ``end``.

    A file without an index, such as an MPEG stream, seeks to any packet and not to a key frame, so we go back
    further until there is one.
    """
    back = _PREROLL_SECONDS
    while back < start:
        frames = _decoded(source, frame_type, start, end, start - back)
        for time, frame in frames:
            if time > start:
                break
            if isinstance(frame, av.AudioFrame) or frame.key_frame:
                yield time, frame
                yield from frames
                return
        back *= 4
    yield from _decoded(source, frame_type, start, end, None)


def _decoded(
    source: Path | BinaryIO, frame_type: type[Frame], start: float, end: float | None, seek: float | None
) -> Iterator[tuple[float, Frame]]:
    kind: TrackKind = "audio" if frame_type is av.AudioFrame else "video"
    with opened(source) as container:
        if (stream := _track(container, kind)) is None or (end is not None and end <= start):
            return
        length = container.duration / av.time_base if container.duration else None
        _within_limit(min((each for each in (end, length) if each is not None), default=0) - start, source)
        if isinstance(stream, av.VideoStream) and stream.width * stream.height > limits.PICTURE_PIXELS:
            raise SarcasmError(f"the frames of {source} are over the limit of {limits.PICTURE_PIXELS:,} pixels")
        origin = (container.start_time or 0) / av.time_base
        track_start = _seconds(stream.start_time, stream.time_base)
        if abs(track_start - origin) <= _GAP_SECONDS:  # a codec's delay isn't a late start
            origin = track_start
        if seek is not None and stream.time_base:
            with suppress(av.error.PermissionError):  # before the track's first frame
                container.seek(int((origin + seek) / stream.time_base), stream=stream)
        time = reached = 0.0
        for frame in cast(Iterator[Frame], container.decode(stream)):
            time = reached if frame.time is None else frame.time - origin
            reached = time + _lasts(frame)
            _within_limit(min(time, np.inf if end is None else end) - start, source)
            yield time, frame
            if end is not None and time >= end:
                return
        # An MP4 states its exact length, so a shortfall shows that the rest of the file is gone.
        if "mp4" in container.format.name and stream.duration and stream.frames > 2:
            stated = _seconds(stream.duration, stream.time_base)
            if reached + origin - track_start < stated - max(1.0, 3 * stated / stream.frames):
                raise SarcasmError(f"{source} is cut off at {time:.1f} s of {stated:.1f} s")


def _track(container: InputContainer, kind: TrackKind) -> Track | None:
    """Return the first track of a kind that isn't a cover picture."""
    tracks = container.streams.audio if kind == "audio" else container.streams.video
    return next((track for track in tracks if not track.disposition & av.stream.Disposition.attached_pic), None)


def _lasts(frame: av.AudioFrame | av.VideoFrame) -> float:
    if isinstance(frame, av.AudioFrame):
        return frame.samples / frame.sample_rate
    return _seconds(getattr(frame, "duration", None), frame.time_base)


def _seconds(ticks: int | None, time_base: Fraction | None) -> float:
    return float((ticks or 0) * (time_base or 0))


def _within_limit(seconds: float, source: object) -> None:
    if seconds > limits.CLIP_SECONDS:
        raise SarcasmError(f"{source} is over the limit of {limits.CLIP_SECONDS} s for a clip; give start and end")
