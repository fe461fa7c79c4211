"""The one function that builds the pipeline, for the command, Python, HTTP and the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeAlias

from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Explainer, model_class
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.pipeline import first_use
from sarcasm_suite.pipeline.deferred import Deferred
from sarcasm_suite.pipeline.explain_and_classify import Explain, ExplainAndClassify, check_choices
from sarcasm_suite.pipeline.loading import Loading, load
from sarcasm_suite.pipeline.turns import Turns
from sarcasm_suite.starters import MULTILINGUAL, NAMES, SMALL_EXPLAINER, STARTERS, languages_of
from sarcasm_suite.storage.roles import TASKS_OF_ROLES, Role
from sarcasm_suite.storage.runs import Run, newest_runs
from sarcasm_suite.storage.sources import describe_model, is_llm, is_name, is_starter

DEFAULT: Final = "default"  # stands for the starter or, with ``runs``, for the newest run

Model: TypeAlias = AnyPath | Explainer  # what ``ss.load`` takes or returns

_announced: set[Path] = set()  # starters that are kept, whose downloads a program needn't hear of at every call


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


def build_pipeline(
    choices: Choices, loading: Loading, keep_loaded: bool = False, copies: int = 1
) -> ExplainAndClassify:
    """Load the chosen models and join them. The working folder plays no part in the choice.

    The starters that only sarcastic rows need are downloaded and loaded when the first such row comes, and so is the
    one for other languages.

    Args:
        choices: The models, and what they are to look at.
        loading: Options for ``ss.load``. Each goes to the models that it suits.
        keep_loaded: Keep the starters in memory for the next call.
        copies: How many processes of this machine are to run it, all of which must fit in memory. At 0, the models
            that wait for a sarcastic row needn't fit.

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
    can_wait: set[Role] = {"target finder"} if choices.explain == "all" else {"explainer", "target finder"}
    if not classifiers:  # then every row counts as sarcastic
        can_wait.clear()
    is_english_judge = choices.classifiers == DEFAULT and defaults["sarcasm"] == STARTERS["sarcasm"]
    named = _Models(classifiers, explainer, finder, other_languages=MULTILINGUAL if is_english_judge else None)
    models = _open_models(named, loading, keep_loaded, copies, can_wait)
    pipeline = ExplainAndClassify(
        classifiers=models.classifiers,
        explainer=models.explainer,
        targets=models.finder,
        turns=choices.turns,
        speaker=choices.speaker,
        explain=choices.explain or "sarcastic",
        threshold=choices.threshold,
        only_sarcastic=choices.only_sarcastic,
    )
    pipeline.other_languages = models.other_languages
    if choices.targets == DEFAULT and finder == STARTERS["msti"]:
        pipeline.with_boxes = False  # under half of its boxes are right, at any threshold
    uses = (f"{name} for {job.replace('_', ' ')}" for job, name in pipeline.models.items())
    log.info(f"Using {', '.join(uses)}.")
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


class _Models(NamedTuple):
    """A pipeline's models, as they are named or as they are loaded."""

    classifiers: Sequence[Any]
    explainer: Any
    finder: Any
    other_languages: Any


def _open_models(named: _Models, loading: Loading, keep_loaded: bool, copies: int, can_wait: set[Role]) -> _Models:
    """Load the models. A starter whose role ``can_wait`` is only checked, and is loaded for its first row."""
    parts: list[tuple[Model | None, Role]] = [(named.explainer, "explainer"), (named.finder, "target finder")]
    parts += [(classifier, "classifier") for classifier in named.classifiers]
    starters = {
        (model, role): first_use.plan_starter(model, role, _options_for(role, loading))
        for model, role in parts
        if isinstance(model, str) and is_starter(model)
    }
    other_judge = None
    if named.other_languages:
        other_judge = first_use.plan_starter(named.other_languages, "classifier", _options_for("classifier", loading))
    new = [(role, starter) for (_, role), starter in starters.items() if starter.stored.path not in _announced]
    first_use.announce_downloads(
        at_once=[starter for role, starter in new if role not in can_wait],
        for_sarcasm=[starter for role, starter in new if role in can_wait],
        for_other_languages=[other_judge] if other_judge else [],
    )
    if copies:
        first_use.check_memory(list(starters.values()), copies)

    def opened(model: Model | None, role: Role, is_needed_now: bool = False) -> Any:
        if model is None or isinstance(model, Explainer):
            return model
        starter = starters.get((model, role)) if isinstance(model, str) else None
        options = starter.options if starter else _options_for(role, loading)
        if starter and role in can_wait and not is_needed_now:
            return _deferred(starter, role, keep_loaded)
        return _opener(model, role, options, keep_loaded)()

    classifiers = [opened(classifier, "classifier") for classifier in named.classifiers]
    reads_every_explanation = any(getattr(classifier, "reads_hints", False) for classifier in classifiers)
    explainer = opened(named.explainer, "explainer", is_needed_now=reads_every_explanation)
    finder = opened(named.finder, "target finder")
    if keep_loaded:
        _announced.update(starter.stored.path for starter in starters.values())
    return _Models(classifiers, explainer, finder, other_judge and _deferred(other_judge, "classifier", keep_loaded))


def _deferred(starter: first_use.Starter, role: Role, keep_loaded: bool) -> Deferred:
    name, kind = str(starter.stored.source), model_class(starter.stored.name).DATA.KIND
    return Deferred(name, kind, languages_of(name), _opener(name, role, starter.options, keep_loaded))


def _opener(model: AnyPath, role: Role, options: Loading, keep_loaded: bool) -> Callable[[], Any]:
    """Return the call that loads a model."""
    if keep_loaded and is_name(model):  # a run's files may change, and a starter's can't
        return partial(_kept, str(model), role, tuple(options.items()))
    return partial(load, model, role=role, **options)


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
