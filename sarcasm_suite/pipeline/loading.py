"""A stored model, ready to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, TypedDict, Unpack, overload

from sarcasm_suite import engines
from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.affect import AffectClassifier, Classifier
from sarcasm_suite.core import Access, Precision, Predictor, Role, StandIn, TaskModule, open_module, trusted_class
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.explainers.llm import LLMExplainer
from sarcasm_suite.moses import MOSES, Explainer
from sarcasm_suite.msti import MSTI, Identifier
from sarcasm_suite.pipeline.hints import warn_if_other, with_hints
from sarcasm_suite.records import Broken, Dialogue, Record
from sarcasm_suite.starters import languages_of
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import LLM_SCHEME, describe_model, is_llm, is_name, is_starter, reference


class Loading(TypedDict, total=False):
    device: str
    precision: Precision | None
    engine: engines.Engine | None
    batch_size: int | None
    features: AnyPath | None
    explainer: AnyPath | None
    trust_code: bool
    allow_gtts: bool
    decoding: Mapping[str, float] | None
    llm: JsonObject | None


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
    source: AnyPath, *, kinds: tuple[str, ...] | None = None, role: Role | None = None, **options: Unpack[Loading]
) -> Predictor[TaskModule]: ...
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
    role: Role | None = None,
    trust_code: bool = False,
    allow_gtts: bool = False,
    decoding: Mapping[str, float] | None = None,
    llm: JsonObject | None = None,
) -> object:
    """Open a trained model as an ``Explainer``, an ``Identifier`` or a ``Classifier``.

    Example:
        >>> ss.load("explain-en").explain("Asha: I cooked tonight.\\nRavi: Wonderful, I had missed the fire brigade.")

    Args:
        source: A run folder, its ``model/``, a ``.ckpt``, a starter's name, ``hf://owner/name[@revision]``, or
            ``llm:MODEL``.
        device: ``auto`` takes a GPU if there is one.
        precision: ``32`` or ``bf16`` on torch, or ``int8``, which means the model's engine where that can run it.
        engine: ``torch``; ``onnx`` or ``ctranslate2``, which run in int8 on a CPU; or ``auto``, for one of those
            where it can be used. By default ``auto`` for a starter with no ``precision`` given, and else ``torch``.
        batch_size: Records that go through the network at a time.
        features: The folder that caches features, if not the default one.
        explainer: For a classifier that reads explanations, where its explainer is now.
        kinds: Refuse a model of any other kind. With one, a type checker knows which predictor this is.
        role: Refuse a model that can't be the ``explainer``, a ``classifier`` or the ``target finder``.
        trust_code: Import a class that the model names from outside this package.
        allow_gtts: Let a model that was trained with gTTS send new words to Google.
        decoding: Changes to how explanations are searched for, as in ``{"beams": 1}``.
        llm: For ``llm:MODEL``, or a classifier that reads one: the ``url`` and other arguments of ``LLMExplainer``.

    Returns:
        A predictor for that kind of model.

    Raises:
        SarcasmError: The model is missing or of another kind, or an option doesn't suit it.
        NotEnoughMemory: The model is too large for this machine or container. Nothing has been downloaded.
    """
    if is_llm(source) and _takes_an_llm(kinds, role):
        return _llm_explainer(str(source), llm, decoding)
    access, stored = Access(features, trust_code, allow_gtts, llm), describe_model(source, kinds, role)
    if explainer and stored.options.get("explanations", "none") == "none":
        option = argument("explainer", None)
        raise SarcasmError(f"{option} is for a classifier that reads explanations, and {source} reads none.")
    chosen = engines.choose_engine(stored, trusted_class(stored, access), engine, device, precision, decoding)
    engines.check_memory(stored, chosen, device)
    path = stored.path.absolute()
    passed_on = Loading(
        device=device, decoding=decoding, features=features, trust_code=trust_code, allow_gtts=allow_gtts, llm=llm
    )
    if chosen == "torch":
        module, stand_in = open_module(source, access), None
    else:
        module = engines.open_on_engine(stored, access, chosen)
        load_again = partial(load, reference(source), **passed_on | Loading(engine=chosen, explainer=explainer))
        stand_in = StandIn(chosen, partial(open_module, path, access), load_again)
    predictor = module.predictor(
        device=device, precision="32" if precision in (None, "int8") else precision, batch_size=batch_size
    )
    predictor.loaded_from(path, stand_in)
    predictor.name = str(source)
    predictor.languages = languages_of(str(source)) if is_starter(source) else None
    if isinstance(predictor, Explainer):
        predictor.decoding = decoding or {}
    elif isinstance(predictor, Classifier) and (explainer or module.spec.explainer):
        predictor.hinter = _Hinter(predictor, path, explainer, passed_on)
    elif decoding:
        raise SarcasmError(f"{argument('decoding', None)} is for searched explanations, and {source} writes none.")
    if module.spec.sample:
        log.warning(f"{source} was trained on the bundled, made-up sample, so it knows little else.")
    return predictor


def _takes_an_llm(kinds: tuple[str, ...] | None, role: Role | None) -> bool:
    """An LLM has the methods of MOSES's predictor, so it counts as one of that kind."""
    return role in (None, "explainer") and (kinds is None or MOSES.FAMILY in kinds)


def _llm_explainer(source: str, llm: JsonObject | None, decoding: Mapping[str, float] | None) -> LLMExplainer:
    if decoding:
        limit = argument("llm.max_tokens", None)
        raise SarcasmError(f"An LLM's server does its own decoding. {limit} limits its length.")
    explainer = LLMExplainer(source.removeprefix(LLM_SCHEME), **{"url": "", **(llm or {})})
    explainer.name = source
    return explainer


@dataclass(eq=False)
class _Hinter:
    """A classifier's explainer, which is opened when it is first needed."""

    classifier: Classifier[AffectClassifier]
    path: Path
    source: AnyPath | None
    options: Loading

    def __call__(self, records: Sequence[Record]) -> list[Dialogue | Broken]:
        return with_hints(self._explainer, records, skip_invalid=True)

    @cached_property
    def _explainer(self) -> Predictor[TaskModule]:
        where = self.source or recorded_explainer(self.classifier.spec.explainer["path"], self.path)
        found = load(where, role="explainer", **self.options | Loading(engine="torch"))  # as in training
        found.languages = None
        warn_if_other(self.classifier, found)
        return found


def recorded_explainer(named: str, classifier: Path) -> AnyPath:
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
