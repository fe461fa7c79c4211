"""Classifiers, an explainer and a finder of targets, in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from sarcasm_suite.affect import AffectClassifier, Classifier
from sarcasm_suite.core import Explainer, Streaming
from sarcasm_suite.errors import SarcasmError, argument, require_share, some, unknown
from sarcasm_suite.msti import MSTI, Identifier
from sarcasm_suite.pipeline import stages
from sarcasm_suite.pipeline.deferred import Deferred
from sarcasm_suite.pipeline.hints import warn_if_other
from sarcasm_suite.pipeline.turns import Turns, chosen_turns
from sarcasm_suite.records import Broken, Dialogue, Kind, Label, Record, Records, as_dialogue, as_post, with_label
from sarcasm_suite.records.values import yes_or_no

Explain: TypeAlias = Literal["all", "sarcastic"]


class Unexplained(NamedTuple):
    """A record that has been through the stages before the explainer, and is to be explained."""

    record: Dialogue


class ExplainAndClassify(Streaming):
    """Gives each dialogue every classifier's label and probabilities, the explanation and the targets.

    Example:
        >>> pipeline = ss.ExplainAndClassify(ss.load("runs/moses"), [ss.load("runs/sarcasm")])
        >>> pipeline(Path("chats.csv")).to_dataframe()

    An explainer treats any turn as sarcastic. Where there is a sarcasm classifier, a result's ``explanation_applies``
    says whether it agrees, and a turn that it judges sincere has no targets.

    Args:
        explainer: A MOSES or MSTI model, another ``core.Explainer``, or None to classify only.
        classifiers: Classifiers of different tasks. Each is fed an explanation only if it was trained to expect one.
        targets: An MSTI model. What it marks in the turn become the result's ``targets`` and ``boxes``.
        turns: Look at the ``last`` turn of each dialogue, or at ``each`` turn with those before it. By default every
            row of a table, every turn of subtitles or a chat export, and otherwise the last.
        speaker: Look only at this speaker's turns.
        explain: ``all`` turns, or only the ``sarcastic`` ones, which is quicker and leaves the rest an empty string.
        threshold: The probability from which a turn is sarcastic, in place of one half.
        only_sarcastic: Leave the sincere turns out of the results.

    Raises:
        SarcasmError: A model can't do the job that it is given, or an option needs a model that isn't there.
    """

    # ``build_pipeline`` sets these two for the starters.
    other_languages: Deferred | None = None  # judges the sarcasm of what the classifiers leave alone for its language
    with_boxes = True  # whether ``targets`` is shown the pictures

    def __init__(
        self,
        explainer: Explainer | None = None,
        classifiers: Sequence[Classifier[AffectClassifier]] = (),
        *,
        targets: Identifier[MSTI] | Deferred | None = None,
        turns: Turns | None = None,
        speaker: str | None = None,
        explain: Explain = "all",
        threshold: float | None = None,
        only_sarcastic: bool = False,
    ) -> None:
        check_choices(turns, explain, threshold)
        _check_models(explainer, classifiers, targets)
        self.explainer, self.classifiers, self.targets = explainer, list(classifiers), targets
        self.turns, self.speaker, self.only_sarcastic = turns, speaker, only_sarcastic
        self.explain, self.threshold = explain, threshold
        if (threshold is not None or only_sarcastic) and self._sarcasm_classes().keys() != {0, 1}:
            option = argument("only_sarcastic" if only_sarcastic else "threshold", None)
            raise SarcasmError(f"{option} needs a classifier that says yes or no to sarcasm.")
        for classifier in classifiers:
            if explainer is not None and classifier.reads_hints:
                warn_if_other(classifier, explainer)

    @property
    def kind(self) -> Kind:
        return (self.explainer or self.classifiers[0]).kind

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(task for classifier in self.classifiers for task in classifier.tasks)

    @property
    def models(self) -> Mapping[str, str]:
        names = {task: name for classifier in self.classifiers for task, name in classifier.models.items()}
        others = {"other_languages": self.other_languages, "explanations": self.explainer, "targets": self.targets}
        for job, model in others.items():
            if model is not None:
                names[job] = getattr(model, "name", "") or type(model).__name__
        return names

    def __call__(
        self, records: object, skip_invalid: bool = False, *, columns: Mapping[str, str] | None = None
    ) -> Records[Dialogue]:
        """Analyse the input. This is ``predict``, and takes, returns and raises the same."""
        return self.predict(records, skip_invalid, columns=columns)

    def chosen(self, given: Iterable[Record | Broken], remarks: Counter[str]) -> Iterable[Record | Broken]:
        return chosen_turns(given, self.turns, self.speaker, remarks)

    def answer_all(
        self, given: Iterable[Record | Broken], skip_invalid: bool, remarks: Counter[str]
    ) -> Iterator[Record]:
        for result in super().answer_all(given, skip_invalid, remarks):
            if not (self.only_sarcastic and result.sarcastic is False):
                yield result

    def predict_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken]:
        """Take sound records, whose turns have been chosen already, through the stages."""
        blank = [self._without_answers(record) for record in window]
        return self._as_own_kind(stages.run_stages(self._choose_stages(), blank, stages.Pass(skip_invalid, remarks)))

    def begin_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken | Unexplained]:
        """Do as ``predict_window`` does, but leave the records that need the explainer for ``finish_window``.

        Explaining is by far the slowest stage, so a job does it in smaller batches than the rest.
        """
        early, late = self._stages_around_explainer()
        blank = [self._without_answers(record) for record in window]
        begun = stages.run_stages(early, blank, stages.Pass(skip_invalid, remarks))
        results: list[Record | Broken | Unexplained] = list(begun)
        quick: dict[int, Dialogue] = {}
        for place, record in enumerate(begun):
            if isinstance(record, Broken):
                continue
            if late and late[0].wants(record):
                results[place] = Unexplained(record)
            else:
                quick[place] = record
        for place, result in zip(quick, self.finish_window(list(quick.values()), skip_invalid, remarks), strict=True):
            results[place] = result
        return results

    def finish_window(
        self, begun: Sequence[Dialogue], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken]:
        """Take records that ``begin_window`` left through the explainer and the stages after it."""
        _, late = self._stages_around_explainer()
        return self._as_own_kind(stages.run_stages(late, begun, stages.Pass(skip_invalid, remarks)))

    def _as_own_kind(self, results: Sequence[Dialogue | Broken]) -> Sequence[Record | Broken]:
        if self.kind == "posts":
            return [as_post(result) if isinstance(result, Dialogue) else result for result in results]
        return results

    def _stages_around_explainer(self) -> tuple[list[stages.Stage], list[stages.Stage]]:
        """Return the stages before the one that explains, and those from it on. Without one, all come before."""
        chosen = self._choose_stages()
        early = list(takewhile(lambda stage: not isinstance(stage, stages.Explain), chosen))
        return early, chosen[len(early) :]

    def _choose_stages(self) -> list[stages.Stage]:
        """Return the pass, in order: classify, find the sentence, explain, read feelings as meant, find targets."""
        classify: list[stages.Stage] = [stages.Classify(classifier) for classifier in self.classifiers]
        if self.other_languages is not None:
            classify.append(stages.JudgeOtherLanguages(self.other_languages))
        if self.threshold is not None:
            classes = self._sarcasm_classes()
            classify.append(stages.ApplyThreshold(self.threshold, yes=classes[1], no=classes[0]))
        classify += [stages.FindSentence(judge) for judge in self.classifiers if judge.spec.sentence_rule]
        if self.other_languages is not None:
            classify.append(stages.FindSentenceInOtherLanguages(self.other_languages))
        readers = [classifier for classifier in self.classifiers if classifier.reads_hints]
        skips_sincere = self.explain == "sarcastic" or self.only_sarcastic

        chosen: list[stages.Stage]
        if self.explainer is None:
            chosen = [*_shared_hints(readers), *classify]
        elif readers:  # a classifier needs every turn's explanation, so explaining comes first
            chosen = [stages.Explain(self.explainer, only_sarcastic=False), *classify]
            chosen += [stages.DropSincereExplanations(self.explainer)] if skips_sincere else []
        else:
            chosen = [*classify, stages.Explain(self.explainer, only_sarcastic=skips_sincere)]
        for classifier in (each for each in self.classifiers if each.takes_optional_hints):
            if classifier.tasks == ("sentiment",):
                chosen.append(stages.KeepSurfaceSentiment())
            chosen.append(stages.ClassifyAsMeant(classifier))
        if self.targets is not None:
            chosen.append(stages.FindTargets(self.targets, self.with_boxes))
        return [*chosen, stages.Finish()]

    def _without_answers(self, record: Record) -> Dialogue:
        """Return the dialogue that the stages fill in. The record's own annotations become its gold."""
        for task in self.tasks:
            record = with_label(record, task)
        return as_dialogue(record).unannotated()

    def _sarcasm_classes(self) -> dict[Label, Label]:
        """Return the sarcasm classifier's classes, by whether each means yes (1) or no (0)."""
        judges = [classifier for classifier in self.classifiers if classifier.tasks == ("sarcasm",)]
        return {yes_or_no(name): name for judge in judges for name in judge.spec.classes}


def check_choices(turns: str | None, explain: str, threshold: float | None) -> None:
    if turns not in (None, "last", "each"):
        raise unknown("choice of turns", str(turns), ("last", "each"))
    if explain not in ("all", "sarcastic"):
        raise unknown("choice of what to explain", str(explain), ("all", "sarcastic"))
    if not isinstance(threshold, float | int | None):
        raise SarcasmError(f"threshold is a number from 0 to 1, not {threshold!r}.")
    require_share(threshold=threshold)


def _check_models(explainer: object, classifiers: Sequence[Streaming], targets: object) -> None:
    if explainer is None and not classifiers:
        raise SarcasmError("Give an explainer, classifiers, or both.")
    is_explainer = isinstance(explainer, Explainer | None) and not isinstance(explainer, Classifier)
    if not is_explainer or not all(isinstance(each, Classifier) for each in classifiers):
        raise SarcasmError("The explainer must be a MOSES or MSTI model, and the classifiers affect models.")
    if targets is not None and not isinstance(targets, Identifier | Deferred):
        raise SarcasmError("Targets are found by an MSTI model.")
    tasks = Counter(task for classifier in classifiers for task in classifier.tasks)
    if repeated := [task for task, number in tasks.items() if number > 1]:
        raise SarcasmError(f"Several classifiers label {some(repeated)}. Give one for each task.")


def _shared_hints(readers: Sequence[Classifier[AffectClassifier]]) -> list[stages.Stage]:
    """Classifiers that were trained on one explainer share its output. Otherwise each runs its own."""
    explainers = {classifier.spec.explainer["fingerprint"] for classifier in readers if classifier.hinter}
    if len(explainers) == 1 and (hinter := readers[0].hinter):
        return [stages.AddHints(hinter)]
    return []
