"""What a report's player must know of a video: where it is, how long, and whether a browser can play it."""

from pathlib import Path
from typing import TypedDict

import av

from sarcasm_suite._utils.paths import link_to

# A browser plays a video whose sound it can't decode in silence, with no error. So the page asks it about these types.
_SOUND_TYPES = {
    "aac": 'audio/mp4; codecs="mp4a.40.2"',
    "ac3": 'audio/mp4; codecs="ac-3"',
    "alac": 'audio/mp4; codecs="alac"',
    "eac3": 'audio/mp4; codecs="ec-3"',
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "opus": 'audio/webm; codecs="opus"',
    "pcm": "audio/wav",
    "vorbis": 'audio/webm; codecs="vorbis"',
}


class Media(TypedDict):
    """A video or a recording. ``picture`` and ``sound`` name its codecs, and are None where it has no such track."""

    name: str
    link: str
    bytes: int
    seconds: float | None
    picture: str | None
    sound: str | None
    sound_type: str


def describe_media(path: Path, page_folder: Path) -> Media:
    """Describe a file for the page that will lie in ``page_folder``."""
    with av.open(str(path), metadata_errors="replace") as container:
        moving = [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]
        picture, sound = _codec(moving), _codec(list(container.streams.audio))
        seconds = container.duration / av.time_base if container.duration else None
    return {
        "name": path.name,
        "link": link_to(path, page_folder),
        "bytes": path.stat().st_size,
        "seconds": seconds,
        "picture": picture,
        "sound": sound,
        "sound_type": _SOUND_TYPES.get((sound or "").partition("_")[0], ""),
    }


def _codec(tracks: list[av.VideoStream] | list[av.AudioStream]) -> str | None:
    if not tracks:
        return None
    return tracks[0].codec_context.codec.canonical_name if tracks[0].codec_context else "unknown"
