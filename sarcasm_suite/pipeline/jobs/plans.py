"""How a job's models are opened. A plan is small, and goes to each worker in the models' place."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

from sarcasm_suite import __version__, engines
from sarcasm_suite._utils.files import AnyPath, digest
from sarcasm_suite.core import Streaming
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.explainers.llm import LLMExplainer
from sarcasm_suite.msti.proposals import OCR_MODULES
from sarcasm_suite.nn import choose_device
from sarcasm_suite.pipeline.building import DEFAULT, Choices, Model, build_pipeline
from sarcasm_suite.pipeline.loading import Loading, load, recorded_explainer
from sarcasm_suite.storage.sources import (
    LLM_SCHEME,
    describe_model,
    fingerprint,
    is_llm,
    is_starter,
    locate_model,
    reference,
)

_MODULES_OF_EXTRAS = {"engines": ("ctranslate2", "onnx", "onnxruntime", "xxhash"), "ocr": OCR_MODULES}


class Setup(NamedTuple):
    """What must be alike on two machines for a plan to give the same answers there.

    Attributes:
        models: For each job, such as ``sarcasm``, a digest of the files of the model that does it.
        extras: Which of the extras that change answers are installed.
    """

    models: dict[str, str]
    extras: list[str]


@dataclass(frozen=True, kw_only=True)
class Plan(ABC):
    """The base of the plans for one model and for the pipeline. ``loading`` has options for ``ss.load``."""

    loading: Loading

    @abstractmethod
    def open(self, copies: int = 1) -> Streaming:
        """Load the models, and check that there is memory for as many ``copies`` as this machine is to run."""

    @abstractmethod
    def _own_settings(self) -> object:
        """Return the choices that bear on an answer, beside the models and ``loading``, as JSON values."""

    def on(self, device: str) -> Self:
        return replace(self, loading=self.loading | Loading(device=device))

    def for_workers(self) -> Self:
        """Return the plan with paths that don't depend on the working folder."""
        loading = self.loading.copy()
        if features := loading.get("features"):
            loading["features"] = Path(features).expanduser().absolute()
        if explainer := loading.get("explainer"):
            loading["explainer"] = reference(explainer)
        if (llm := loading.get("llm")) and llm.get("examples"):
            loading["llm"] = llm | {"examples": Path(llm["examples"]).expanduser().absolute()}
        return replace(self, loading=loading)

    def setup(self, model: Streaming) -> Setup:
        """Describe what ``open`` gave on this machine."""
        extras = [extra for extra, modules in _MODULES_OF_EXTRAS.items() if all(map(find_spec, modules))]
        return Setup({job: self._content(name) for job, name in model.models.items()}, extras)

    def identity(self, setup: Setup) -> str:
        """Return a digest of all that decides the answers, apart from the records."""
        device = self.loading.get("device", "auto")
        hardware = choose_device().type if device == "auto" else device.partition(":")[0]
        options = [self.loading.get(name) for name in ("precision", "engine", "decoding")]
        return digest([__version__, setup, hardware, options, self._own_settings()])

    def _content(self, source: AnyPath) -> str:
        """Identify a model by its files and, if it reads an explainer's output, by that explainer's."""
        if is_llm(source):
            options = {"url": "", **(self.loading.get("llm") or {})}
            return LLMExplainer(str(source).removeprefix(LLM_SCHEME), **options).identity
        path = locate_model(source)
        parts = [fingerprint(path), is_starter(source)]  # a starter answers only its own languages
        stored = describe_model(source)
        if stored.options.get("explanations", "none") != "none":
            named = self.loading.get("explainer")
            trained_on = (stored.spec.get("explainer") or {}).get("path")
            with suppress(SarcasmError):  # it may be gone, and then the pipeline's own explainer serves
                if explainer := named or (trained_on and recorded_explainer(trained_on, path.absolute())):
                    parts.append(self._content(explainer))
        return digest(parts)


@dataclass(frozen=True, kw_only=True)
class PredictorPlan(Plan):
    """One model, with ``details`` and the ``min_score`` of its boxes."""

    source: AnyPath
    details: bool = False
    min_score: float | None = None

    def open(self, copies: int = 1) -> Streaming:
        predictor = load(self.source, **self.loading)
        if copies > 1:
            device = self.loading.get("device", "auto")
            engines.check_memory(describe_model(self.source), predictor.engine, device, copies=copies)
        predictor.details = self.details
        if self.min_score is not None:
            if not hasattr(predictor, "min_score"):
                raise SarcasmError(f"{argument('min_score', None)} is for boxes, and {self.source} finds none.")
            predictor.min_score = self.min_score
        return predictor

    def for_workers(self) -> Self:
        return replace(super().for_workers(), source=reference(self.source))

    def _own_settings(self) -> object:
        return {"details": self.details, "min_score": self.min_score}


@dataclass(frozen=True, kw_only=True)
class PipelinePlan(Plan):
    """The pipeline. ``for_report`` adds the explainer's details, and ``keep_loaded`` is as in ``build_pipeline``."""

    choices: Choices
    for_report: bool = False
    keep_loaded: bool = False

    def open(self, copies: int = 1) -> Streaming:
        pipeline = build_pipeline(self.choices, self.loading, self.keep_loaded, copies)
        if self.for_report:
            if isinstance(pipeline.explainer, Streaming):
                pipeline.explainer.details = True
            pipeline.only_sarcastic = False  # its rates need the sincere rows, so it leaves them out itself
        return pipeline

    def for_workers(self) -> Self:
        own = self.choices
        choices = replace(
            own,
            explainer=None if own.explainer is None else _reference(own.explainer),
            classifiers=DEFAULT if own.classifiers == DEFAULT else list(map(_reference, own.classifiers)),
            targets=None if own.targets is None else _reference(own.targets),
            runs=own.runs and Path(own.runs).expanduser().absolute(),
        )
        return replace(super().for_workers(), choices=choices)

    def _own_settings(self) -> object:
        explains_all = self.choices.explain == "all" and (self.for_report or not self.choices.only_sarcastic)
        return {
            "explains_all": explains_all,
            "threshold": self.choices.threshold,
            "for_report": self.for_report,
            "names_finder": self.choices.targets != DEFAULT,  # the starter draws boxes only then
        }


def _reference(model: Model) -> str:
    if not isinstance(model, str | os.PathLike):
        raise SarcasmError(
            f"Each worker loads the models itself, so name them by their path, not as a {type(model).__name__}."
        )
    return DEFAULT if model == DEFAULT else reference(model)
