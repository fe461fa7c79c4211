"""The one function that builds the pipeline, for the command, Python, HTTP and the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Final, TypeAlias

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Explainer
from sarcasm_suite.engines import NotEnoughMemory
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.pipeline.explain_and_classify import Explain, ExplainAndClassify, check_choices
from sarcasm_suite.pipeline.first_use import announce_downloads
from sarcasm_suite.pipeline.loading import Loading, load
from sarcasm_suite.pipeline.turns import Turns
from sarcasm_suite.starters import LARGE_EXPLAINER, NAMES, SMALL_EXPLAINER, STARTERS
from sarcasm_suite.storage.roles import TASKS_OF_ROLES, Role
from sarcasm_suite.storage.runs import Run, newest_runs
from sarcasm_suite.storage.sources import describe_model, is_llm, is_name, is_starter

DEFAULT: Final = "default"  # stands for the starter or, with ``runs``, for the newest run

Model: TypeAlias = AnyPath | Explainer  # what ``ss.load`` takes or returns


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user asks of the pipeline. ``ss.analyse`` describes each choice."""

    explainer: Model | None = DEFAULT
    classifiers: Sequence[Model] = DEFAULT
    targets: Model | None = DEFAULT
    small: bool = False
    runs: AnyPath | None = None
    explain: Explain | None = None
    threshold: float | None = None
    turns: Turns | None = None
    speaker: str | None = None
    only_sarcastic: bool = False

    def __post_init__(self) -> None:
        check_choices(self.turns, self.explain or "sarcastic", self.threshold)
        if self.classifiers != DEFAULT and not isinstance(self.classifiers, list | tuple):
            raise SarcasmError('classifiers is a list, such as ["sarcasm-en"].')
        if self.runs is not None and DEFAULT not in (self.explainer, self.classifiers, self.targets):
            raise SarcasmError(f"{argument('runs', None)} has nothing to choose, since the models are named.")
        if self.small and self.explainer != DEFAULT:
            raise SarcasmError(f"{argument('small', True)} has nothing to choose, since the models are named.")
        if self.explain and self.explainer is None:
            raise SarcasmError(f"{argument('explain', None)} needs an explainer: {argument('explainer', 'RUN')}.")


def build_pipeline(choices: Choices, loading: Loading, keep_loaded: bool = False) -> ExplainAndClassify:
    """Load the chosen models and join them. The working folder plays no part in the choice.

    Args:
        choices: The models, and what they are to look at.
        loading: Options for ``ss.load``. Each goes to the models that it suits.
        keep_loaded: Keep the starters in memory for the next call.

    Raises:
        SarcasmError: A model can't be loaded, or an option suits none of them.
    """
    defaults = default_models(choices.runs, choices.small)
    explainer = defaults[TASKS_OF_ROLES["explainer"]] if choices.explainer == DEFAULT else choices.explainer
    finder = defaults[TASKS_OF_ROLES["target finder"]] if choices.targets == DEFAULT else choices.targets
    classifiers = choices.classifiers
    if classifiers == DEFAULT:
        classifiers = [model for task, model in defaults.items() if task not in TASKS_OF_ROLES.values()]
    _refuse_unused(loading, has_explainer=explainer is not None, has_encoder=bool(classifiers or finder))
    if loading.get("llm") and not any(map(_uses_an_llm, (explainer, *classifiers))):
        raise SarcasmError(
            f"An LLM's options go with {argument('explainer', 'llm:MODEL')}, and no model here uses one."
        )
    starters = [model for model in (*classifiers, explainer, finder) if isinstance(model, str) and is_starter(model)]
    announce_downloads(starters)

    def opened(model: Model | None, role: Role) -> Any:
        if model is None or isinstance(model, Explainer):
            return model
        options = _options_for(role, loading)
        if keep_loaded and is_name(model):  # a run's files may change, and a starter's can't
            return _kept(str(model), role, tuple(options.items()))
        return load(model, role=role, **options)

    try:
        opened_explainer = opened(explainer, "explainer")  # first, so that nothing is downloaded if it doesn't fit
    except NotEnoughMemory as error:
        if explainer != LARGE_EXPLAINER:
            raise
        raise NotEnoughMemory(f"{error} {argument('small')} takes a smaller explainer.") from None
    pipeline = ExplainAndClassify(
        classifiers=[opened(classifier, "classifier") for classifier in classifiers],
        explainer=opened_explainer,
        targets=opened(finder, "target finder"),
        turns=choices.turns,
        speaker=choices.speaker,
        explain=choices.explain or "sarcastic",
        threshold=choices.threshold,
        only_sarcastic=choices.only_sarcastic,
    )
    log.info(f"Using {', '.join(f'{name} for {job}' for job, name in pipeline.models.items())}.")
    return pipeline


def default_models(runs: AnyPath | None, small: bool = False) -> dict[str, AnyPath]:
    """Return the starter for each task or, where the folder ``runs`` has one, its newest run.

    A run on real data comes before one on the sample.
    """
    models: dict[str, AnyPath] = dict(STARTERS)
    if small:
        models[TASKS_OF_ROLES["explainer"]] = SMALL_EXPLAINER
    if runs is None:
        return models
    folder = Path(runs).expanduser()
    if not any(Run(path).finished() for path in folder.glob("*")):
        raise SarcasmError(f"{folder} holds no finished run. {argument('runs', None)} takes a folder of runs.")
    found = newest_runs(folder, sample=True) | newest_runs(folder, sample=False)
    return models | {task: run.folder for task, run in found.items()}


def _options_for(role: Role, loading: Loading) -> Loading:
    """Leave out the options that only the other kind of model has."""
    options = loading.copy()
    if role == "explainer":
        if options.get("engine") == "onnx":
            del options["engine"]
        return options
    options.pop("decoding", None)
    if options.get("engine") == "ctranslate2":
        del options["engine"]
    return options


def _uses_an_llm(model: Model | None) -> bool:
    """Tell whether a model that is yet to be loaded is an LLM, or a classifier that reads one's explanations."""
    if model is None or isinstance(model, Explainer):
        return False
    return is_llm(model) or is_llm((describe_model(model).spec.get("explainer") or {}).get("path", ""))


def _refuse_unused(loading: Loading, has_explainer: bool, has_encoder: bool) -> None:
    remedy = f"Name one with {argument('explainer', 'RUN')}."
    if loading.get("decoding") and not has_explainer:
        raise SarcasmError(f"{argument('decoding', None)} is for an explainer. {remedy}")
    if loading.get("engine") == "ctranslate2" and not has_explainer:
        raise SarcasmError(f"{argument('engine', 'ctranslate2')} is for an explainer. {remedy}")
    if loading.get("engine") == "onnx" and not has_encoder:
        raise SarcasmError(
            f"{argument('engine', 'onnx')} is for classifiers and finders of targets, and none is in use."
        )


@lru_cache(maxsize=len(NAMES))
def _kept(name: str, role: Role, options: tuple[tuple[str, Any], ...]) -> object:
    return load(name, role=role, **dict(options))
