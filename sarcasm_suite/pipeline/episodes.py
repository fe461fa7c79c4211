"""A video or a recording, as one dialogue whose turns have times."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import av

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import log, log_counts
from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.features.media import duration, opened
from sarcasm_suite.features.transcription import DEFAULT_MODEL, Transcriber
from sarcasm_suite.io import Reader
from sarcasm_suite.io.readers.cues import Cue, timed_turns
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.io.readers.subtitles import SUFFIXES, ass_text
from sarcasm_suite.nn import choose_device
from sarcasm_suite.records import Dialogue

_TEXT_CODECS = ("ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text")


def read_episode(
    path: Path,
    subtitles: AnyPath | None = None,
    speech_model: str | None = None,
    *,
    encoding: str | None = None,
    cache: AnyPath | None = None,
    device: str = "auto",
) -> Dialogue:
    """The words come from what is named; else from subtitles of the same name, the file's own track, or Whisper."""
    if subtitles and speech_model:
        raise SarcasmError(f"Give {argument('subtitles', None)} or {argument('speech_model', None)}, and not both.")
    length = duration(path)
    if not subtitles and not speech_model:
        subtitles = subtitles_beside(path)
    if subtitles:
        log.info(f"Using the subtitles {subtitles}.")
        turns: list[Any] = [
            each for own in Reader("dialogues", encoding=encoding).read(subtitles) for each in own.turns
        ]
        if any(turn.start is None or turn.end is None for turn in turns):
            raise SarcasmError(f"{subtitles} has turns without times. Save them as SRT or WebVTT.")
    else:
        if speech_model or not (cues := _embedded(path)):
            log.info(f"Transcribing with {speech_model or DEFAULT_MODEL}, which doesn't tell the speakers apart.")
            segments = Transcriber(speech_model or DEFAULT_MODEL, cache, choose_device(device))(path)
            cues = [Cue(start, end, text) for start, end, text in segments]
        turns = timed_turns(cues, source := Source(path, str(path)))
        log_counts(source.repairs)
    if not turns:
        raise SarcasmError(f"No speech was found in {path}. If it has some, give {argument('subtitles', 'FILE')}.")
    episode = Dialogue(turns, id=path.stem, video=path.absolute(), is_conversation=True)
    if length and (late := sum((turn.start or 0) >= length for turn in episode.turns)):
        log.warning(f"{late:,} of {len(turns):,} turns start after the end of {path}. Are these its subtitles?")
        return replace(episode, video=None)
    return episode


def subtitles_beside(path: Path) -> Path | None:
    return next(filter(Path.is_file, map(path.with_suffix, SUFFIXES)), None)


def _embedded(path: Path) -> list[Cue]:
    """The cues of the best text track: one in English if there is any, and not a forced one, which has few lines."""
    with opened(path) as container:
        every = container.streams.subtitles
        tracks = [each for each in every if each.codec_context and each.codec_context.name in _TEXT_CODECS]
        if not tracks:
            if every:
                log.warning(f"The subtitles in {path} are pictures, which we don't read.")
            return []
        forced = av.stream.Disposition.forced
        track = min(tracks, key=lambda each: (bool(each.disposition & forced), each.language not in ("eng", "en")))
        others = some(each.language or "unnamed" for each in tracks if each is not track)
        log.info(f"Using its {track.language or 'own'} subtitle track{f', and not: {others}' if others else ''}.")
        return list(_cues(container, track))


def _cues(container: Any, track: Any) -> Iterator[Cue]:
    origin = (container.start_time or 0) / av.time_base
    for packet in container.demux(track):
        if packet.pts is not None:
            start = float(packet.pts * track.time_base - origin)
            end = start + float((packet.duration or 0) * track.time_base)
            for line in (line for each in packet.decode() for line in getattr(each, "rects", [each])):
                _, _, _, name, *_, text = line.ass.decode(errors="replace").split(",", 8)  # FFmpeg gives all as ASS
                if track.codec_context.name in ("ass", "ssa"):
                    yield Cue(start, end, ass_text(text), name)
                else:  # whose braces are words, and which FFmpeg has escaped
                    yield Cue(start, end, text.replace("\\{{}", "{").replace("\\{", "{").replace("\\}", "}"), name)
