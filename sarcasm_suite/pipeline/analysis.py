"""The starters, in one call."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.io.readers.detect import is_media
from sarcasm_suite.pipeline.building import DEFAULT, Choices, Model
from sarcasm_suite.pipeline.episodes import read_episode
from sarcasm_suite.pipeline.explain_and_classify import Explain
from sarcasm_suite.pipeline.jobs.plans import PipelinePlan
from sarcasm_suite.pipeline.jobs.starting import start_job
from sarcasm_suite.pipeline.jobs.workers import choose_workers
from sarcasm_suite.pipeline.themes import SentenceEncoder, with_themes
from sarcasm_suite.pipeline.turns import Turns
from sarcasm_suite.records import Dialogue, Records, as_dialogue


def analyse(
    data: object,
    *,
    columns: Mapping[str, str] | None = None,
    turns: Turns | None = None,
    speaker: str | None = None,
    threshold: float | None = None,
    only_sarcastic: bool = False,
    themes: bool = False,
    skip_invalid: bool = False,
    encoding: str | None = None,
    subtitles: AnyPath | None = None,
    speech_model: str | None = None,
    explainer: Model | None = DEFAULT,
    classifiers: Sequence[Model] = DEFAULT,
    targets: Model | None = DEFAULT,
    small: bool = False,
    runs: AnyPath | None = None,
    explain: Explain | None = None,
    device: str = "auto",
    devices: int | None = None,
    scheduler: str | None = None,
) -> Records[Dialogue]:
    """Label sarcasm, sentiment, emotion and humour and, where there is sarcasm, explain it and find its target.

    Example:
        >>> ss.analyse("Oh good. Rain again.")[0].explanation
        >>> ss.analyse(frame, columns={"text": "review"}).to_dataframe()

    Starters stay loaded from one call to the next.

    Args:
        data: Text, a dict or a record; a list or generator of those; a DataFrame, a Hugging Face Dataset or a Path.
        columns: Your column's name for a field, as in ``{"text": "review"}``.
        turns: Look at the ``last`` turn of each dialogue, or at ``each`` turn with those before it. By default
            every row of a table, every turn of a video, subtitles or a chat export, and otherwise the last.
        speaker: Look only at this speaker's turns.
        threshold: The probability from which a turn is sarcastic, in place of one half.
        only_sarcastic: Leave the sincere turns out.
        themes: Group the sarcastic rows by what they mock, and give each its group's name as ``theme``.
        skip_invalid: Give a broken item a result with an ``error``, instead of raising one.
        encoding: That of a text file which isn't Unicode or Windows-1252.
        subtitles: Those of a video.
        speech_model: The Whisper that transcribes a video without any.
        explainer: What ``ss.load`` takes or returns, or None for no explanations. By default the starter.
        classifiers: One for each task. By default the starters.
        targets: An MSTI model, or None for no targets. By default the starter, which marks words alone; name it, as
            ``"targets-en"``, for boxes in pictures too.
        small: Explain with the smaller starter, for little memory or a huge table.
        runs: A folder whose newest runs take the place of the starters.
        explain: ``all`` turns, and not only the ``sarcastic`` ones.
        device: ``auto`` takes a GPU if there is one.
        devices: Share the work among this many processes, each with a GPU or a share of the cores. Each imports
            your script, so make the call under ``if __name__ == "__main__":``.
        scheduler: Share it among the workers of the Dask cluster at this address instead.

    Returns:
        The results, in the input's order. ``to_dataframe()`` joins them to the table that was given.

    Raises:
        SarcasmError: The input can't be read, a model can't be loaded, or an option doesn't apply.
    """
    choices = Choices(
        explainer=explainer,
        classifiers=classifiers,
        targets=targets,
        small=small,
        runs=runs,
        explain=explain,
        threshold=threshold,
        turns=turns,
        speaker=speaker,
        only_sarcastic=only_sarcastic,
    )
    workers = choose_workers(devices, scheduler)
    if isinstance(data, Path) and is_media(data):
        data = read_episode(data, subtitles, speech_model, encoding=encoding, device=device)
    elif subtitles or speech_model:
        raise SarcasmError("subtitles and speech_model go with the Path of a video or a recording.")
    if encoding and not isinstance(data, Path | Dialogue):
        raise SarcasmError("encoding goes with the Path of a file.")
    plan = PipelinePlan(choices=choices, loading={"device": device}, keep_loaded=workers is None)
    with start_job(plan, workers) as pipeline:
        reader = Reader(pipeline.kind, columns or {}, skip_invalid, tasks=pipeline.tasks, encoding=encoding)
        results = Records(map(as_dialogue, pipeline.stream(records_from(data, reader), skip_invalid)))
    return Records(with_themes(results, SentenceEncoder(device))) if themes else results
