"""The stages of one pass over a window of sound records.

A stage takes the records as the earlier stages left them, and gives them back with its own answers added. To add one,
subclass ``Stage`` and give it a place in ``ExplainAndClassify._choose_stages``.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from sarcasm_suite.affect import AffectClassifier, Classifier
from sarcasm_suite.affect.network import encoding_once
from sarcasm_suite.core import Explainer, Streaming
from sarcasm_suite.errors import argument
from sarcasm_suite.pipeline.deferred import Deferred
from sarcasm_suite.pipeline.hints import for_explainer, hint_of
from sarcasm_suite.records import Broken, Dialogue, Label, Post, Record, Turn, as_post
from sarcasm_suite.records.language_notes import is_language_note
from sarcasm_suite.starters import STARTERS


class Pass(NamedTuple):
    """What every stage of a pass is told. ``remarks`` counts what the user should hear of at the end."""

    skip_invalid: bool
    remarks: Counter[str]


class Stage(ABC):
    """One step of the pass."""

    def wants(self, record: Dialogue) -> bool:
        """Tell whether this stage works on the record."""
        return True

    @abstractmethod
    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        """Return each record with this stage's answers, or ``Broken`` if a model couldn't use it."""

    def pass_over(self, record: Dialogue) -> Dialogue:
        """Return what becomes of a record that this stage doesn't want."""
        return record


@encoding_once()
def run_stages(stages: Sequence[Stage], records: Sequence[Dialogue], this_pass: Pass) -> list[Dialogue | Broken]:
    """Take records through the stages. One that breaks in a stage is set aside, and no later stage sees it."""
    sound = dict(enumerate(records))
    broken: dict[int, Broken] = {}
    for stage in stages:
        wanted = {index: record for index, record in sound.items() if stage.wants(record)}
        sound = {index: record if index in wanted else stage.pass_over(record) for index, record in sound.items()}
        answers = stage.run(list(wanted.values()), this_pass) if wanted else ()
        for index, answer in zip(wanted, answers, strict=True):
            if isinstance(answer, Broken):
                broken[index] = answer
                del sound[index]
            else:
                sound[index] = answer
    return [broken[index] if index in broken else sound[index] for index in range(len(records))]


def merged(
    records: Sequence[Dialogue], predictions: Sequence[Record | Broken], merge: Callable[[Dialogue, Record], Dialogue]
) -> list[Dialogue | Broken]:
    """Return each record with what ``merge`` takes from a model's prediction for it."""
    return [
        prediction if isinstance(prediction, Broken) else _with_note(merge(record, prediction), prediction)
        for record, prediction in zip(records, predictions, strict=True)
    ]


def _with_note(record: Dialogue, prediction: Record) -> Dialogue:
    """Add what a model said of its answer, unless another model has said the same."""
    known, new = record.analysis_note or "", prediction.analysis_note or ""
    return record if new in known else replace(record, analysis_note=f"{known} {new}".strip())


@dataclass(frozen=True)
class Classify(Stage):
    """Adds one classifier's label and probabilities. Where an explanation is optional, it reads the words alone."""

    classifier: Classifier[AffectClassifier]

    def shown(self, record: Dialogue) -> Dialogue:
        """Return what the classifier gets of a record."""
        return replace(record, hint=None) if self.classifier.takes_optional_hints else record

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        remarks: Counter[str] = Counter()
        predictions = self.classifier.predict_window(list(map(self.shown, records)), this_pass.skip_invalid, remarks)
        (task,) = self.classifier.tasks
        this_pass.remarks.update({f"{remark}, for {task}": number for remark, number in remarks.items()})
        return merged(records, predictions, self._with_label)

    @staticmethod
    def _with_label(record: Dialogue, prediction: Record) -> Dialogue:
        labels = (record.labels or {}) | (prediction.labels or {})
        scores = (record.scores or {}) | (prediction.scores or {})
        return replace(record, labels=labels or None, scores=scores or None)


@dataclass(frozen=True)
class JudgeOtherLanguages(Stage):
    """Gives a second sarcasm classifier the turns that the first left alone for their language."""

    judge: Deferred

    def wants(self, record: Dialogue) -> bool:
        return _is_unjudged(record) and self.judge.reads_language_of(record)

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        return Classify(_loaded_classifier(self.judge)).run(records, this_pass)

    def pass_over(self, record: Dialogue) -> Dialogue:
        return _with_note(record, self.judge.left_alone(record)) if _is_unjudged(record) else record


class KeepSurfaceSentiment(Stage):
    """Keeps the sentiment of the words, before that of a sarcastic turn is read again."""

    def wants(self, record: Dialogue) -> bool:
        return "sentiment" in (record.labels or {})

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return [replace(record, surface_sentiment=str((record.labels or {})["sentiment"])) for record in records]


class ClassifyAsMeant(Classify):
    """Labels a sarcastic turn again, now with its explanation, which says what the writer feels."""

    def wants(self, record: Dialogue) -> bool:
        return bool(record.sarcastic and record.hint)

    def shown(self, record: Dialogue) -> Dialogue:
        return record


@dataclass(frozen=True)
class FindSentence(Stage):
    """Quotes the most sarcastic sentence of a sarcastic turn. The later stages work on that one."""

    classifier: Classifier[AffectClassifier]

    def wants(self, record: Dialogue) -> bool:
        return bool(record.sarcastic) and self.classifier.reads_language_of(record)

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return [
            replace(record, focus=focus, sarcastic_sentence=record.text[focus.sentence]) if focus else record
            for record, focus in zip(records, self.classifier.find_sentence(records), strict=True)
        ]


@dataclass(frozen=True)
class FindSentenceInOtherLanguages(Stage):
    """Does as ``FindSentence`` for the turns that ``JudgeOtherLanguages`` found sarcastic."""

    judge: Deferred

    def wants(self, record: Dialogue) -> bool:
        return bool(record.sarcastic) and is_language_note(record.analysis_note)

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return FindSentence(_loaded_classifier(self.judge)).run(records, this_pass)


@dataclass(frozen=True)
class ApplyThreshold(Stage):
    """Labels sarcasm from another probability than one half. ``yes`` and ``no`` are the classifier's two classes."""

    threshold: float
    yes: Label
    no: Label

    def wants(self, record: Dialogue) -> bool:
        return record.sarcasm_probability is not None

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return [replace(record, labels=(record.labels or {}) | {"sarcasm": self._label(record)}) for record in records]

    def _label(self, record: Dialogue) -> Label:
        return self.yes if (record.sarcasm_probability or 0) >= self.threshold else self.no


@dataclass(frozen=True)
class Explain(Stage):
    """Adds the explanation, which is also the ``hint`` for classifiers. An MSTI model explains by its targets."""

    explainer: Explainer
    only_sarcastic: bool

    def wants(self, record: Dialogue) -> bool:
        return not (self.only_sarcastic and record.sarcastic is False) and not _is_beyond(self.explainer, record)

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        inputs = [for_explainer(self.explainer, self._shown(record)) for record in records]
        return merged(records, self.explainer.predict_window(inputs, *this_pass), self._with_explanation)

    def pass_over(self, record: Dialogue) -> Dialogue:
        return record if _is_beyond(self.explainer, record) else _unexplained(record, self.explainer)

    def _shown(self, record: Dialogue) -> Dialogue:
        """Return the record with only the sarcastic part of a long turn. Targets need offsets into the whole."""
        if record.focus is None or self.explainer.kind == "posts":
            return record
        last = record.turns[-1]
        return replace(record, turns=[*record.turns[:-1], Turn(last.speaker, last.text[record.focus.explained])])

    @staticmethod
    def _with_explanation(record: Dialogue, prediction: Record) -> Dialogue:
        record = replace(record, hint=hint_of(prediction), extra=record.extra | prediction.extra)
        if isinstance(prediction, Post):
            return replace(_with_targets(record, prediction), explanation=prediction.explanation)
        return replace(record, explanation=prediction.explanation, gates=prediction.gates)


@dataclass(frozen=True)
class DropSincereExplanations(Stage):
    """Empties the explanations of sincere turns, where every turn had to be explained for a classifier to read."""

    explainer: Explainer

    def wants(self, record: Dialogue) -> bool:
        return record.sarcastic is False

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return [_unexplained(record, self.explainer) for record in records]


@dataclass(frozen=True)
class AddHints(Stage):
    """Runs the classifiers' own explainer once for all of them. Its text is read, and isn't part of the result."""

    hinter: Callable[[list[Dialogue]], list[Dialogue | Broken]]

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        return self.hinter(list(records))


@dataclass(frozen=True)
class FindTargets(Stage):
    """Marks what the turn mocks, in its words and, ``with_boxes``, in its picture. A sincere turn has no targets."""

    finder: Streaming
    with_boxes: bool

    def wants(self, record: Dialogue) -> bool:
        return record.sarcastic is not False and not _is_beyond(self.finder, record)

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue | Broken]:
        posts = []
        for record in records:
            post = as_post(record)
            if record.focus:
                post = replace(post, text=post.text[record.focus.searched])
            if post.picture_source is not None and not self.with_boxes:
                naming = argument("targets", STARTERS["msti"])
                this_pass.remarks[f"Posts whose picture isn't searched for a target, as that takes {naming}"] += 1
                post = replace(post, image=None, picture=None)
            elif post.image and not post.image.is_file():
                this_pass.remarks["Posts used without their missing picture"] += 1
                post = replace(post, image=None)
            posts.append(post)
        return merged(records, self.finder.predict_window(posts, *this_pass), self._with_targets)

    def pass_over(self, record: Dialogue) -> Dialogue:
        return record if _is_beyond(self.finder, record) else replace(record, targets=[], boxes=None)

    @staticmethod
    def _with_targets(record: Dialogue, prediction: Record) -> Dialogue:
        if record.focus and prediction.targets:
            shift = record.focus.searched.start
            spans = [replace(span, start=span.start + shift, end=span.end + shift) for span in prediction.targets]
            prediction = replace(prediction, targets=spans)
        return _with_targets(record, prediction)


class Finish(Stage):
    """Says whether each explanation applies, and drops the hints."""

    def run(self, records: Sequence[Dialogue], this_pass: Pass) -> Sequence[Dialogue]:
        return [
            replace(
                record,
                hint=None,
                focus=None,
                explanation_applies=None if record.explanation is None else record.sarcastic,
            )
            for record in records
        ]


def _is_unjudged(record: Dialogue) -> bool:
    """Tell whether the classifiers left the record alone for its language. Nothing is then known to explain."""
    return record.sarcastic is None and is_language_note(record.analysis_note)


def _is_beyond(model: object, record: Dialogue) -> bool:
    """Tell whether a record in another language is unjudged, or in one that this model doesn't read.

    The whole record decides, since the one turn or sentence that the model would get may be too short to tell.
    """
    if not is_language_note(record.analysis_note):
        return False
    return record.sarcastic is None or (isinstance(model, Streaming) and not model.reads_language_of(record))


def _loaded_classifier(deferred: Deferred) -> Classifier[AffectClassifier]:
    return cast(Classifier[AffectClassifier], deferred.loaded())


def _with_targets(record: Dialogue, prediction: Record) -> Dialogue:
    return replace(record, targets=prediction.targets, boxes=prediction.boxes, attention=prediction.attention)


def _unexplained(record: Dialogue, explainer: Explainer) -> Dialogue:
    if explainer.kind == "posts":
        return replace(record, targets=[], boxes=None, attention=None)
    return replace(record, explanation="", gates=None)
