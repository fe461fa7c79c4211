"""The starters, in one call."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.io.readers.detect import is_media
from sarcasm_suite.pipeline.episodes import read_episode
from sarcasm_suite.pipeline.explain_and_classify import ExplainAndClassify, check_choices
from sarcasm_suite.pipeline.loading import EXPLAINERS, load
from sarcasm_suite.records import Records
from sarcasm_suite.storage.sources import is_name


def analyse(
    data: Any,
    *,
    columns: Mapping[str, str] | None = None,
    turns: Literal["last", "each"] | None = None,
    speaker: str | None = None,
    threshold: float | None = None,
    only_sarcastic: bool = False,
    skip_invalid: bool = False,
    encoding: str | None = None,
    subtitles: AnyPath | None = None,
    speech_model: str | None = None,
    explainer: Any = "explain-en",
    classifiers: Sequence[Any] = ("sarcasm-en", "humour-en", "emotion-en"),
    targets: Any = "targets-en",
    device: str = "auto",
) -> Records[Any]:
    """Label sarcasm, humour and emotion and, where there is sarcasm, explain it and find its target.

    Example:
        >>> ss.analyse("Mia: I fixed the tap.\\nJo: Great, a free pool.")[0].explanation
        >>> ss.analyse(frame, columns={"text": "review"}).to_dataframe()

    Starters stay loaded from one call to the next.

    Args:
        data: Text, a dict or a record; a list or generator of those; a DataFrame, a Hugging Face Dataset or a Path.
        columns: Your column's name for a field, as in ``{"text": "review"}``.
        turns: Look at the ``last`` turn of each dialogue, or at ``each`` turn with those before it. By default
            the last, or each where the Path is a video's or a recording's.
        speaker: Look only at this speaker's turns.
        threshold: The probability from which a turn is sarcastic, in place of one half.
        only_sarcastic: Leave the sincere turns out.
        skip_invalid: Give a broken item an ``error`` in its place, instead of raising one.
        encoding: That of a text file which isn't Unicode or Windows-1252.
        subtitles: Those of a video.
        speech_model: The Whisper that transcribes a video without any.
        explainer: What ``ss.load`` takes or returns, or None for no explanations.
        classifiers: One for each task.
        targets: An MSTI model, or None for no targets.
        device: ``auto`` takes a GPU if there is one.
    """
    is_episode = isinstance(data, Path) and is_media(data)
    turns = ("each" if is_episode else "last") if turns is None else turns
    check_choices(turns, "sarcastic", threshold)
    if not isinstance(classifiers, list | tuple):
        raise SarcasmError('classifiers is a list, such as ["sarcasm-en"].')
    if is_episode:
        data = read_episode(data, subtitles, speech_model, encoding=encoding, device=device)
    elif subtitles or speech_model:
        raise SarcasmError("subtitles and speech_model go with the Path of a video or a recording.")
    records = records_from(data, Reader("dialogues", columns or {}, skip_invalid, encoding=encoding))
    pipeline = ExplainAndClassify(
        _opened(explainer, EXPLAINERS, device),
        [_opened(each, ("affect",), device) for each in classifiers],
        targets=_opened(targets, ("msti",), device),
        turns=turns,
        speaker=speaker,
        explain="sarcastic",
        threshold=threshold,
        only_sarcastic=only_sarcastic,
    )
    return pipeline(records, skip_invalid)


def _opened(model: Any, kinds: tuple[str, ...], device: str) -> Any:
    if model is None or hasattr(model, "predict_window"):
        return model
    return (_kept if is_name(model) else _kept.__wrapped__)(model, kinds, device)  # a run's files may change


@lru_cache(maxsize=5)
def _kept(name: str, kinds: tuple[str, ...], device: str) -> Any:
    return load(name, kinds=kinds, device=device)
