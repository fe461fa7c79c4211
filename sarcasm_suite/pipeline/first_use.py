"""What is settled and said about the starters before any of them is downloaded."""

from collections.abc import Sequence
from typing import NamedTuple

from sarcasm_suite import engines
from sarcasm_suite._utils.hub import is_at_hand
from sarcasm_suite._utils.notices import log, size_text
from sarcasm_suite.core import Access, EngineName, Role, model_class, open_without_text_weights
from sarcasm_suite.errors import argument
from sarcasm_suite.moses import MOSES
from sarcasm_suite.pipeline.loading import Loading
from sarcasm_suite.starters import LARGE_EXPLAINER
from sarcasm_suite.storage.sources import Stored, describe_model


class Starter(NamedTuple):
    """A starter that is yet to be loaded. ``options`` are for ``ss.load``, and name the engine."""

    stored: Stored
    engine: EngineName
    options: Loading


def plan_starter(name: str, role: Role, options: Loading) -> Starter:
    """Choose a starter's engine, and refuse options that don't suit it, now and not when a row needs it."""
    stored, decoding = describe_model(name, role=role), options.get("decoding")
    engine = engines.choose_engine(
        stored,
        model_class(stored.name),
        options.get("engine"),
        options.get("device", "auto"),
        options.get("precision"),
        decoding,
    )
    if decoding and isinstance(unfilled := open_without_text_weights(stored, Access())[0], MOSES):
        unfilled.predictor(decoding=decoding)
    settled = options | Loading(engine=engine)
    if options.get("precision") == "int8":  # which meant the engine, if there is one
        del settled["precision"]
    return Starter(stored, engine, settled)


def announce_downloads(
    at_once: Sequence[Starter], for_sarcasm: Sequence[Starter], for_other_languages: Sequence[Starter] = ()
) -> None:
    """Name, with their sizes, the bases that are still needed: ``at_once``, and at the first row of each kind.

    Many users never have a row in another language, so that base is named only beside another.
    """
    first = _missing_bases(at_once)
    later = {name: size for name, size in _missing_bases(for_sarcasm).items() if name not in first}
    sentences = []
    if first:
        sentences.append(f"The first use downloads {_listed(first)}.")
    if later:
        sentences.append(f"The first sarcastic row downloads {_listed(later)}.")
    if _missing_bases([each for each in (*at_once, *for_sarcasm) if each.stored.source == LARGE_EXPLAINER]):
        sentences.append(f"{argument('small')} needs less.")
    if sentences and (foreign := _missing_bases(for_other_languages)):
        sentences.append(f"The first row in another language downloads {_listed(foreign)}.")
    if sentences:
        log.warning(" ".join(sentences))


def check_memory(starters: Sequence[Starter], copies: int) -> None:
    """Refuse a starter that doesn't fit in memory, and the large explainer if it doesn't fit beside the others.

    ``copies`` is the number of processes that each load them.

    Raises:
        NotEnoughMemory: As above.
    """
    for stored, engine, options in starters:
        device = options.get("device", "auto")
        if stored.source != LARGE_EXPLAINER:
            engines.check_memory(stored, engine, device, copies=copies)
            continue
        others = sum(engines.memory_needed(each.stored, each.engine) for each in starters if each.stored is not stored)
        try:
            engines.check_memory(stored, engine, device, beside=others, copies=copies)
        except engines.NotEnoughMemory as error:
            raise engines.NotEnoughMemory(f"{error} {argument('small')} takes a smaller explainer.") from None


def _missing_bases(starters: Sequence[Starter]) -> dict[str, int]:
    """Return the size of each base that has to be downloaded. A converted model needs none."""
    missing = {}
    for stored, engine, _ in starters:
        base = stored.spec.get("base")
        if not base or is_at_hand(base["name"], "tokenizer", "weights", commit=base.get("commit")):
            continue
        if engine == "torch" or not engines.is_converted(stored, engine):
            missing[base["name"]] = base["bytes"]
    return missing


def _listed(sizes: dict[str, int]) -> str:
    each = ", ".join(f"{name} ({size_text(size)})" for name, size in sizes.items())
    return f"{size_text(sum(sizes.values()))}: {each}" if len(sizes) > 1 else each
