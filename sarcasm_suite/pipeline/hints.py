"""Generated text for a classifier to read: MOSES's explanation, or the targets that MSTI finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sarcasm_suite._utils.notices import log, log_counts, track
from sarcasm_suite.affect import AffectClassifier, Classifier
from sarcasm_suite.core import Explainer, Predictor, windows
from sarcasm_suite.explainers.explanation_cache import ExplanationCache
from sarcasm_suite.records import Broken, Dialogue, Post, Record, as_dialogue, as_post
from sarcasm_suite.records.entities import for_models
from sarcasm_suite.storage.sources import fingerprint


def warn_if_other(classifier: Classifier[AffectClassifier], explainer: Explainer) -> None:
    """Warn if the classifier learnt from the output of another explainer than this one."""
    trained = classifier.spec.explainer
    if trained and not _origin(explainer).startswith(trained["fingerprint"]):
        log.warning(
            f"The {classifier.running.task} classifier was trained on another explainer's output ({trained['path']}), "
            "so its labels may be less accurate."
        )


def _origin(explainer: Explainer) -> str:
    """Return the explainer's identity or, since reaching for its ``module`` ends that, its stored model's."""
    if identity := explainer.identity:
        return identity
    source = explainer.source if isinstance(explainer, Predictor) else None
    return fingerprint(source) if source and source.exists() else ""


def hint_of(prediction: Record) -> str:
    if isinstance(prediction, Post):
        return "; ".join(span.text for span in prediction.targets or [])
    return prediction.explanation or ""


def for_explainer(explainer: Explainer, record: Record) -> Record:
    """The record as the kind that this explainer reads."""
    if explainer.kind == "dialogues":
        return as_dialogue(record)
    post = as_post(record)
    return replace(post, image=None) if post.image and not post.image.is_file() else post


def with_hints(explainer: Explainer, records: Sequence[Record], skip_invalid: bool = False) -> list[Dialogue | Broken]:
    """Generate the text that a classifier reads beside each record, whatever its class or its own annotations.

    Hints from a stored explainer are cached by the explainer's content and the input.

    Args:
        explainer: What writes explanations, or finds targets.
        records: Dialogues or posts.
        skip_invalid: Give a ``Broken`` in place of a record that the explainer can't use.

    Returns:
        The records as dialogues, in order, each with its ``hint``.

    Raises:
        SarcasmError: The explainer can't use a record, and ``skip_invalid`` is false.
    """
    cache = ExplanationCache(explainer.identity)
    inputs = [for_explainer(explainer, for_models(record)) for record in records]
    keys = list(map(cache.key, inputs))
    hints: dict[str, str | Broken] = {key: text for key in keys if (text := cache.get(key)) is not None}
    missing = {key: each for key, each in zip(keys, inputs, strict=True) if key not in hints}
    remarks = Counter[str]()
    for window in windows(track(missing, "Explaining", len(missing))):
        results = explainer.predict_window([missing[key] for key in window], skip_invalid, remarks)
        for key, found in zip(window, results, strict=True):
            hints[key] = found if isinstance(found, Broken) else hint_of(found)
            if not isinstance(found, Broken):
                cache.put(key, hint_of(found))
    log_counts(remarks)
    return [
        replace(hint, id=record.id)
        if isinstance(hint := hints[key], Broken)
        else replace(as_dialogue(record), hint=hint)
        for record, key in zip(records, keys, strict=True)
    ]
