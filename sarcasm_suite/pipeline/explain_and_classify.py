"""An explainer, a finder of targets and classifiers, in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.affect.predictor import Classifier
from sarcasm_suite.core import Explainer, windows
from sarcasm_suite.data import Broken, Dialogue, Kind, Post, Record, Records, as_dialogue, make_dialogue, with_label
from sarcasm_suite.data.readers.entry import CONTEXT_TURNS
from sarcasm_suite.errors import SarcasmError, some, unknown
from sarcasm_suite.msti.predictor import Identifier
from sarcasm_suite.pipeline.hints import for_explainer, hint_of, warn_if_other


class ExplainAndClassify:
    """For each dialogue, the explanation, the targets, and every classifier's label and probabilities.

    Example:
        >>> pipeline = ss.ExplainAndClassify(ss.load("runs/moses"), [ss.load("runs/sarcasm")])
        >>> pipeline(ss.read("chats.jsonl")).to_dataframe()

    MOSES explains every dialogue as if it were sarcastic. Where there is a sarcasm classifier, a result's
    ``explanation_applies`` says whether it agrees.

    Args:
        explainer: A MOSES or MSTI model, another ``core.Explainer``, or None to classify only.
        classifiers: Classifiers of different tasks. Each is fed an explanation only if it was trained to expect one.
        targets: An MSTI model. What it marks in the turn goes under ``extra["targets"]``, with offsets into its text.
        turns: Look at the ``last`` turn of each dialogue, or at ``each`` turn with those before it.
        speaker: Look only at this speaker's turns.
    """

    def __init__(
        self,
        explainer: Explainer | None = None,
        classifiers: Sequence[Classifier[Any]] = (),
        *,
        targets: Identifier[Any] | None = None,
        turns: Literal["last", "each"] = "last",
        speaker: str | None = None,
    ) -> None:
        if turns not in ("last", "each"):
            raise unknown("choice of turns", turns, ("last", "each"))
        if explainer is None and not classifiers:
            raise SarcasmError("Give an explainer, classifiers, or both.")
        if isinstance(explainer, Classifier) or not all(isinstance(each, Classifier) for each in classifiers):
            raise SarcasmError("The explainer must be a MOSES or MSTI model, and the classifiers affect models.")
        if targets is not None and not isinstance(targets, Identifier):
            raise SarcasmError("Targets are found by an MSTI model.")
        tasks = Counter(classifier.module.task for classifier in classifiers)
        if repeated := [task for task, number in tasks.items() if number > 1]:
            raise SarcasmError(f"Several classifiers label {some(repeated)}. Give one for each task.")
        self.explainer, self.classifiers, self.turns, self.speaker = explainer, list(classifiers), turns, speaker
        self.targets = targets
        self._readers = [each for each in classifiers if each.module.reads_hints(training=False)]
        if explainer is not None:
            for classifier in self._readers:
                warn_if_other(classifier, explainer)

    @property
    def kind(self) -> Kind:
        return (self.explainer or self.classifiers[0]).kind

    def __call__(self, records: str | Record | Iterable[Any], skip_invalid: bool = False) -> Records[Any]:
        """Results in the input's order. ``records`` may also be one record or one typed transcript."""
        return Records(self.stream([records] if isinstance(records, str | Dialogue | Post) else records, skip_invalid))

    def stream(self, records: Iterable[Any], skip_invalid: bool = False) -> Iterator[Any]:
        """As calling it, holding only a few hundred records at a time."""
        remarks: Counter[str] = Counter()
        for window in windows(self._chosen(records, remarks)):
            yield from self._run(window, skip_invalid, remarks)
        log_counts(remarks)

    def _chosen(self, records: Iterable[Any], remarks: Counter[str]) -> Iterator[Record | Broken]:
        wanted, speakers, found = self.speaker and self.speaker.casefold(), set[str](), False
        for position, item in enumerate(records, 1):
            record = item if isinstance(item, Dialogue | Post | Broken) else make_dialogue(item)
            record = replace(record, id=record.id or str(position))
            if not isinstance(record, Dialogue):
                found = True
                yield record
                continue
            speakers.update(turn.speaker for turn in record.turns)
            own = [n for n, turn in enumerate(record.turns, 1) if not wanted or turn.speaker.casefold() == wanted]
            remarks[f"Dialogues left out because {self.speaker} doesn't speak in them"] += not own
            for end in own if self.turns == "each" else own[-1:]:
                found = True
                name = f"{record.id}-{end}" if self.turns == "each" else record.id
                if end == len(record.turns):
                    yield replace(record, id=name)
                else:  # the annotations and the clip belong to the last turn
                    context = record.turns[max(end - 1 - CONTEXT_TURNS, 0) : end]
                    passed = {key: value for key, value in record.extra.items() if key != "gold"}
                    yield Dialogue(context, id=name, split=record.split, group=record.group, extra=passed)
        if speakers and not found:
            raise unknown("speaker", self.speaker or "", speakers)

    def _run(self, window: list[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        for classifier in self.classifiers:
            window = [each if isinstance(each, Broken) else with_label(each, classifier.module.task) for each in window]
        if self.explainer is None:
            results, inputs = [each if isinstance(each, Broken) else each.unannotated() for each in window], window
            if self._readers and (hinter := self._readers[0].hinter):  # once for all that share the explainer
                shared = len({each.spec.explainer["fingerprint"] for each in self._readers}) == 1
                hinted = iter(hinter([each for each in window if not isinstance(each, Broken)])) if shared else None
                inputs = [each if hinted is None or isinstance(each, Broken) else next(hinted) for each in window]
        else:
            given = [each if isinstance(each, Broken) else for_explainer(self.explainer, each) for each in window]
            results = self.explainer.predict_window(given, skip_invalid, remarks)
            inputs = [
                result if isinstance(result, Broken) else replace(as_dialogue(each), hint=hint_of(result))
                for each, result in zip(window, results, strict=True)
            ]
        if self.targets is not None:
            posts = [each if isinstance(each, Broken) else for_explainer(self.targets, each) for each in window]
            results = list(map(_with_targets, results, self.targets.predict_window(posts, skip_invalid, remarks)))
        for classifier in self.classifiers:
            own: Counter[str] = Counter()
            results = list(map(_merged, results, classifier.predict_window(inputs, skip_invalid, own)))
            remarks.update({f"{remark}, for {classifier.module.task}": number for remark, number in own.items()})
        return results


def _with_targets(result: Any, marked: Any) -> Any:
    if isinstance(result, Broken) or getattr(marked, "targets", None) is None:
        return result
    if isinstance(result, Post):
        return replace(result, targets=marked.targets)
    return replace(result, extra=result.extra | {"targets": marked.to_dict()["targets"]})


def _merged(result: Any, labelled: Any) -> Any:
    if isinstance(result, Broken) or isinstance(labelled, Broken):
        return result if isinstance(result, Broken) else labelled
    labels, extra = (result.labels or {}) | labelled.labels, dict(result.extra)
    if getattr(result, "explanation", None) is not None and labels.get("sarcasm") in (0, 1):
        extra["explanation_applies"] = labels["sarcasm"] == 1
    return replace(result, labels=labels, scores=(result.scores or {}) | labelled.scores, extra=extra)
