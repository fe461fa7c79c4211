"""Classifiers, an explainer and a finder of targets, in one pass."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from sarcasm_suite._utils.notices import log_counts
from sarcasm_suite.affect.predictor import Classifier
from sarcasm_suite.core import Explainer, windows
from sarcasm_suite.errors import SarcasmError, require_share, some, unknown
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.msti.predictor import Identifier
from sarcasm_suite.pipeline.hints import for_explainer, hint_of, warn_if_other
from sarcasm_suite.pipeline.turns import chosen_turns
from sarcasm_suite.records import Broken, Kind, Post, Records, as_dialogue, with_label
from sarcasm_suite.records.values import yes_or_no


class ExplainAndClassify:
    """For each dialogue, every classifier's label and probabilities, the explanation and the targets.

    Example:
        >>> pipeline = ss.ExplainAndClassify(ss.load("runs/moses"), [ss.load("runs/sarcasm")])
        >>> pipeline(ss.read("chats.jsonl")).to_dataframe()

    MOSES explains any turn as if it were sarcastic. Where there is a sarcasm classifier, a result's
    ``explanation_applies`` says whether it agrees, and a turn that it judges sincere has no targets.

    Args:
        explainer: A MOSES or MSTI model, another ``core.Explainer``, or None to classify only.
        classifiers: Classifiers of different tasks. Each is fed an explanation only if it was trained to expect one.
        targets: An MSTI model. What it marks in the turn goes under ``extra["targets"]``, with offsets into its text.
        turns: Look at the ``last`` turn of each dialogue, or at ``each`` turn with those before it.
        speaker: Look only at this speaker's turns.
        explain: ``all`` turns, or only the ``sarcastic`` ones, which is quicker and leaves the rest an empty string.
        threshold: The probability from which a turn is sarcastic, in place of one half.
        only_sarcastic: Leave the sincere turns out of the results.
    """

    def __init__(
        self,
        explainer: Explainer | None = None,
        classifiers: Sequence[Classifier[Any]] = (),
        *,
        targets: Identifier[Any] | None = None,
        turns: Literal["last", "each"] = "last",
        speaker: str | None = None,
        explain: Literal["all", "sarcastic"] = "all",
        threshold: float | None = None,
        only_sarcastic: bool = False,
    ) -> None:
        check_choices(turns, explain, threshold)
        if explainer is None and not classifiers:
            raise SarcasmError("Give an explainer, classifiers, or both.")
        is_explainer = isinstance(explainer, Explainer | None) and not isinstance(explainer, Classifier)
        if not is_explainer or not all(isinstance(each, Classifier) for each in classifiers):
            raise SarcasmError("The explainer must be a MOSES or MSTI model, and the classifiers affect models.")
        if targets is not None and not isinstance(targets, Identifier):
            raise SarcasmError("Targets are found by an MSTI model.")
        tasks = Counter(classifier.running.task for classifier in classifiers)
        if repeated := [task for task, number in tasks.items() if number > 1]:
            raise SarcasmError(f"Several classifiers label {some(repeated)}. Give one for each task.")
        judge: list[Any] = next((each.spec.classes for each in classifiers if each.running.task == "sarcasm"), [])
        self._sides = {yes_or_no(name): name for name in judge}
        if (threshold is not None or only_sarcastic) and self._sides.keys() != {0, 1}:
            raise SarcasmError("--threshold and --only-sarcastic need a classifier that says yes or no to sarcasm.")
        self.explainer, self.classifiers, self.turns, self.speaker = explainer, list(classifiers), turns, speaker
        self.targets, self.explain, self.threshold, self.only_sarcastic = targets, explain, threshold, only_sarcastic
        self._readers = [each for each in classifiers if each.reads_hints]
        if explainer is not None:
            for classifier in self._readers:
                warn_if_other(classifier, explainer)

    @property
    def kind(self) -> Kind:
        return (self.explainer or self.classifiers[0]).kind

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(each.running.task for each in self.classifiers)

    def __call__(
        self, records: Any, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Records[Any]:
        """Results in the input's order. It takes whatever a predictor's ``predict`` takes."""
        return Records(self.stream(records, skip_invalid, columns=columns))

    def stream(
        self, records: Any, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Iterator[Any]:
        """As calling it, holding only a few hundred records at a time."""
        remarks: Counter[str] = Counter()
        given = records_from(
            records, Reader(self.kind, columns or {}, skip_invalid, tasks=self.tasks), transcripts=True
        )
        for window in windows(chosen_turns(given, self.turns, self.speaker, remarks)):
            results = self.predict_window(window, skip_invalid, remarks)
            yield from (each for each in results if not (self.only_sarcastic and _is_sincere(each)))
        log_counts(remarks)

    def predict_window(self, window: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        """A result for each record, whose turn has been chosen already."""
        for task in self.tasks:
            window = [each if isinstance(each, Broken) else with_label(each, task) for each in window]
        explained = None
        if self.explainer and self._readers:
            explained = self._explained(window, [True] * len(window), skip_invalid, remarks)
        verdicts = self._classified(self._hinted(window, explained), skip_invalid, remarks)
        sarcastic = [not isinstance(each, Broken) and not _is_sincere(each) for each in verdicts]
        if self.explainer is None:
            results = [each if isinstance(each, Broken) else each.unannotated() for each in window]
        else:
            skips = self.explain == "sarcastic" or self.only_sarcastic
            wanted = sarcastic if skips else [True] * len(window)
            results = self._explained(window, wanted, skip_invalid, remarks, explained)
        if self.targets is not None:
            posts = [_as_post(each, remarks) for each, own in zip(window, sarcastic, strict=True) if own]
            marked = iter(self.targets.predict_window(posts, skip_invalid, remarks))
            results = [_with_targets(each, own and next(marked)) for each, own in zip(results, sarcastic, strict=True)]
        return list(map(_merged, results, verdicts))

    def _explained(
        self, window: Sequence[Any], wanted: list[bool], skip: bool, remarks: Counter[str], known: Any = None
    ) -> list[Any]:
        assert self.explainer is not None
        given = [each if isinstance(each, Broken) else for_explainer(self.explainer, each) for each in window]
        asked = [each for each, own in zip(known or given, wanted, strict=True) if own]
        answers = iter(asked if known else self.explainer.predict_window(asked, skip, remarks))
        return [next(answers) if own else _unexplained(each) for each, own in zip(given, wanted, strict=True)]

    def _hinted(self, window: Sequence[Any], explained: list[Any] | None) -> Sequence[Any]:
        if explained is not None:
            return [
                result if isinstance(result, Broken) else replace(as_dialogue(each), hint=hint_of(result))
                for each, result in zip(window, explained, strict=True)
            ]
        hinter = self._readers and self._readers[0].hinter
        if not hinter or len({each.spec.explainer["fingerprint"] for each in self._readers}) > 1:
            return window
        hinted = iter(hinter([each for each in window if not isinstance(each, Broken)]))  # once for all of them
        return [each if isinstance(each, Broken) else next(hinted) for each in window]

    def _classified(self, inputs: Sequence[Any], skip_invalid: bool, remarks: Counter[str]) -> list[Any]:
        """Each input with all its labels and scores."""
        verdicts = [each if isinstance(each, Broken) else replace(each, labels=None, scores=None) for each in inputs]
        for classifier in self.classifiers:
            own: Counter[str] = Counter()
            verdicts = list(map(_with_labels, verdicts, classifier.predict_window(inputs, skip_invalid, own)))
            remarks.update({f"{remark}, for {classifier.running.task}": number for remark, number in own.items()})
        for verdict in verdicts if self.threshold is not None else ():
            if not isinstance(verdict, Broken):
                verdict.labels["sarcasm"] = self._sides[
                    verdict.scores["sarcasm"][str(self._sides[1])] >= self.threshold
                ]
        return verdicts


def check_choices(turns: str, explain: str, threshold: float | None) -> None:
    if turns not in ("last", "each"):
        raise unknown("choice of turns", str(turns), ("last", "each"))
    if explain not in ("all", "sarcastic"):
        raise unknown("choice of what to explain", str(explain), ("all", "sarcastic"))
    if not isinstance(threshold, float | int | None):
        raise SarcasmError(f"threshold is a number from 0 to 1, not {threshold!r}.")
    require_share(threshold=threshold)


def _is_sincere(result: Any) -> bool:
    return not isinstance(result, Broken) and yes_or_no((result.labels or {}).get("sarcasm", "")) == 0


def _unexplained(record: Any) -> Any:
    if isinstance(record, Broken):
        return record
    blank: dict[str, Any] = {"targets": []} if isinstance(record, Post) else {"explanation": ""}
    return replace(record.unannotated(), **blank)


def _as_post(record: Any, remarks: Counter[str]) -> Post:
    """The turn, with the picture that its row names."""
    if isinstance(record, Post):
        return record
    image = Path(named) if isinstance(named := record.extra.get("image"), str) and named.strip() else None
    if image and not image.is_file():
        remarks["Posts used without their missing picture"] += 1
        image = None
    return Post(record.turns[-1].text, id=record.id, image=image)


def _with_targets(result: Any, marked: Any) -> Any:
    if isinstance(result, Broken) or isinstance(marked, Broken):
        return result
    if isinstance(result, Post):
        return replace(result, targets=marked.targets if marked else [], boxes=marked.boxes if marked else None)
    found = marked.to_dict() if marked else {"targets": []}
    return replace(result, extra=result.extra | {name: found[name] for name in ("targets", "boxes") if name in found})


def _with_labels(result: Any, labelled: Any) -> Any:
    if isinstance(result, Broken) or isinstance(labelled, Broken):
        return result if isinstance(result, Broken) else labelled
    labels, scores = (result.labels or {}) | (labelled.labels or {}), (result.scores or {}) | (labelled.scores or {})
    return replace(result, labels=labels or None, scores=scores or None)


def _merged(result: Any, verdict: Any) -> Any:
    result = _with_labels(result, verdict)
    side = None if isinstance(result, Broken) else yes_or_no((result.labels or {}).get("sarcasm", ""))
    if side in (0, 1) and result.explanation is not None:
        return replace(result, extra=result.extra | {"explanation_applies": side == 1})
    return result
