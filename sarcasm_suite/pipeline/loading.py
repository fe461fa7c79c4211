"""A stored model, ready to predict."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from sarcasm_suite import engines
from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.notices import log
from sarcasm_suite.affect import AffectClassifier, Classifier
from sarcasm_suite.core import Access, Precision, Predictor, StandIn, TaskModule, open_module
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.explainers.llm import LLMExplainer
from sarcasm_suite.moses import MOSES, Explainer
from sarcasm_suite.msti import MSTI, Identifier
from sarcasm_suite.pipeline.hints import warn_if_other, with_hints
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import LLM_SCHEME, is_llm, is_name, locate_model, reference

EXPLAINERS = ("moses", "msti")


class Loading(TypedDict, total=False):
    device: str
    precision: Precision | None
    engine: engines.Engine | None
    batch_size: int | None
    features: AnyPath | None
    explainer: AnyPath | None
    trust_code: bool
    allow_gtts: bool
    decoding: Mapping[str, Any] | None
    llm: Mapping[str, Any] | None


@overload
def load(source: AnyPath, *, kinds: tuple[Literal["moses"]], **options: Unpack[Loading]) -> Explainer[MOSES]: ...
@overload
def load(source: AnyPath, *, kinds: tuple[Literal["msti"]], **options: Unpack[Loading]) -> Identifier[MSTI]: ...
@overload
def load(
    source: AnyPath, *, kinds: tuple[Literal["affect"]], **options: Unpack[Loading]
) -> Classifier[AffectClassifier]: ...
@overload
def load(
    source: AnyPath, *, kinds: tuple[str, ...] | None = None, **options: Unpack[Loading]
) -> Predictor[TaskModule[Any, Any]]: ...
def load(
    source: AnyPath,
    *,
    device: str = "auto",
    precision: Precision | None = None,
    engine: engines.Engine | None = None,
    batch_size: int | None = None,
    features: AnyPath | None = None,
    explainer: AnyPath | None = None,
    kinds: tuple[str, ...] | None = None,
    trust_code: bool = False,
    allow_gtts: bool = False,
    decoding: Mapping[str, Any] | None = None,
    llm: Mapping[str, Any] | None = None,
) -> Any:
    """Open a trained model as an ``Explainer``, an ``Identifier`` or a ``Classifier``.

    Example:
        >>> ss.load("explain-en").explain("Asha: I cooked tonight.\\nRavi: Wonderful, I had missed the fire brigade.")

    Args:
        source: A run folder, its ``model/``, a ``.ckpt``, a starter's name, ``hf://owner/name[@revision]``, or
            ``llm:MODEL``.
        device: ``auto`` takes a GPU if there is one.
        precision: Of torch: ``32``, which is the default, ``bf16``, or for MOSES on a CPU, ``int8``.
        engine: ``torch``; ``onnx`` or ``ctranslate2``, which run in int8 on a CPU; or ``auto``, for one of those
            where it can be used. By default ``auto`` for a starter with no ``precision`` given, and else ``torch``.
        batch_size: Records that go through the network at a time.
        features: The folder that caches features, if not the default one.
        explainer: For a classifier that reads explanations, where its explainer is now.
        kinds: Refuse a model of any other kind. With one, a type checker knows which predictor this is.
        trust_code: Import a class that the model names from outside this package.
        allow_gtts: Let a model that was trained with gTTS send new words to Google.
        decoding: Changes to how explanations are searched for, as in ``{"beams": 1}``.
        llm: For ``llm:MODEL``, or a classifier that reads one: the ``url`` and other arguments of ``LLMExplainer``.

    Returns:
        A predictor for that kind of model.

    Raises:
        SarcasmError: The model is missing or of another kind, or an option doesn't suit it.
    """
    if is_llm(source) and "moses" in (kinds or EXPLAINERS):
        if decoding:
            raise SarcasmError("An LLM's server does its own decoding. --llm-max-tokens limits its length.")
        client = LLMExplainer(str(source).removeprefix(LLM_SCHEME), **{"url": "", **(llm or {})})
        client.name = str(source)
        return client
    access = Access(features, trust_code, allow_gtts, llm)
    fast = engines.open_fast(source, access, kinds, engine, device, precision, decoding)
    module = fast[1] if fast else open_module(source, access, kinds)
    its_own = {"decoding": decoding} if decoding and isinstance(module, MOSES) else {}
    if decoding and not (its_own or explainer or getattr(module.spec, "explainer", None)):
        raise SarcasmError(f"{argument('decoding', None)} is for explanations, and {source} writes none.")
    if module.spec.sample:
        log.warning(f"{source} was trained on the bundled, made-up sample, so it knows little else.")
    precision = "32" if fast or precision is None else precision
    predictor = module.predictor(device=device, precision=precision, batch_size=batch_size, **its_own)
    path, passed_on = locate_model(source).absolute(), {"device": device, "decoding": decoding, **vars(access)}
    if fast:
        again = partial(load, reference(source), engine=engine, explainer=explainer, **passed_on)
        predictor.run_on(StandIn(*fast, partial(open_module, path, access), again))
    predictor.source, predictor.name = path, str(source)
    if isinstance(predictor, Classifier) and (explainer or module.spec.explainer):
        predictor.hinter = _Hinter(predictor, path, explainer, passed_on)
    return predictor


@dataclass(eq=False)
class _Hinter:
    """A classifier's explainer, which is opened when it is first needed."""

    classifier: Classifier[Any]
    path: Path
    source: AnyPath | None
    options: dict[str, Any]

    def __call__(self, records: list[Any]) -> list[Any]:
        return with_hints(self._explainer, records, skip_invalid=True)

    @cached_property
    def _explainer(self) -> Predictor[Any]:
        where = self.source or _recorded_explainer(self.classifier.spec.explainer["path"], self.path)
        found = load(where, kinds=EXPLAINERS, engine="torch", **self.options)  # as in training
        warn_if_other(self.classifier, found)
        return found


def _recorded_explainer(named: str, classifier: Path) -> AnyPath:
    """Where the explainer was in training, or a run of that name beside the classifier's."""
    if is_name(named):
        return named
    recorded, here = Path(named), run.folder if (run := Run.around(classifier)) else classifier
    for path in (recorded, here.parent / recorded.name, here.parent.parent / recorded.name):
        if path.exists() and path not in (here, classifier):
            return path
    raise SarcasmError(
        f"{here} reads explanations from {recorded}, which is gone. Name it with {argument('explainer', 'RUN')}."
    )
