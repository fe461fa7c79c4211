"""Raw dialogues to labels and their probabilities."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from sarcasm_suite.affect import long_texts
from sarcasm_suite.affect.batches import LabelBatch
from sarcasm_suite.affect.long_texts import Part
from sarcasm_suite.core import M, Predictor
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import DialogueInput, make_dialogue
from sarcasm_suite.nn import count_cuts
from sarcasm_suite.records import Broken, Dialogue, Focus, Kind, Record, Turn, as_dialogue, with_label
from sarcasm_suite.storage.roles import stored_role

Chances = dict[str, float]  # the probability of each class


class Classifier(Predictor[M]):
    """Labels the last turn of a dialogue.

    Example:
        >>> result = ss.load("runs/sarcasm").classify("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.")
        >>> result.labels, result.scores

    One that was trained to read explanations gets them from ``hinter``, which ``ss.load`` sets to its explainer.
    """

    hinter: Callable[[Sequence[Record]], list[Dialogue | Broken]] | None = None

    @property
    def kind(self) -> Kind:
        reads_targets = self.spec.explainer and stored_role(self.spec.explainer) == "target finder"
        return "posts" if reads_targets else "dialogues"

    @property
    def reads_hints(self) -> bool:
        return self.running.reads_hints(training=False)

    @property
    def takes_optional_hints(self) -> bool:
        return self.running.takes_optional_hints

    def classify(self, dialogue: DialogueInput) -> Dialogue:
        """Label the last turn of one dialogue.

        Args:
            dialogue: ``Name: words`` lines, a list of turns, or a record.

        Returns:
            The dialogue with its ``labels``, and every class's calibrated probability under ``scores``.

        Raises:
            SarcasmError: The dialogue is empty, or the classifier reads explanations and has no explainer.
        """
        return self.predict([make_dialogue(dialogue)])[0]

    def find_sentence(self, records: Sequence[Dialogue]) -> list[Focus | None]:
        """Return the most sarcastic sentence of each record's last turn, or None where that has only one."""
        split = [long_texts.sentences(record.text, self.running.tokenizer) for record in records]
        split = [sentences if len(sentences) > 1 else [] for sentences in split]
        asked = [
            [*_alone(record, sentences), *_alone(record, long_texts.with_neighbours(record.text, sentences))]
            for record, sentences in zip(records, split, strict=True)
        ]
        found: list[Focus | None] = []
        for record, sentences, chances in zip(records, split, self._chances(asked), strict=True):
            alone, with_neighbour = chances[: len(sentences)], chances[len(sentences) :]
            # A short sentence and its neighbour are judged as one, so each one's own probability tells them apart.
            totals = [own["1"] + joined["1"] for own, joined in zip(alone, with_neighbour, strict=True)]
            found.append(long_texts.focus(record.text, sentences, totals.index(max(totals))) if totals else None)
        return found

    def judge_parts(self, records: Sequence[Dialogue], with_sentences: bool) -> list[long_texts.Judged]:
        """Return the probabilities for each passage of each record's last turn and, if asked, for each sentence."""
        split = [long_texts.sentences(record.text, self.running.tokenizer) for record in records]
        passages = list(map(long_texts.passages, split))
        of_passages = self._chances([_in_context(record, own) for record, own in zip(records, passages, strict=True)])
        of_sentences = self._chances(
            [
                _alone(record, long_texts.with_neighbours(record.text, own)) if with_sentences else []
                for record, own in zip(records, split, strict=True)
            ]
        )
        return list(map(long_texts.Judged, passages, of_passages, of_sentences))

    def _predict(self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]) -> list[Record | Broken]:
        """Judge each short text whole and, if the model is made for that, each long one in parts."""
        is_long = [self.spec.in_parts and self._is_long(record) for record in window]
        short = [record for record, long in zip(window, is_long, strict=True) if not long]
        long = [as_dialogue(record) for record, long in zip(window, is_long, strict=True) if long]
        of_short = iter(super()._predict(short, skip_invalid, remarks))
        of_long = map(self._combined, long, self.judge_parts(long, bool(self.spec.sentence_rule)))
        return [next(of_long if long else of_short) for long in is_long]

    def _is_long(self, record: Record) -> bool:
        return len(self.running.tokenizer.pieces(record.text.strip()).ids) > long_texts.SHORT_TOKENS

    def _combined(self, record: Dialogue, judged: long_texts.Judged) -> Dialogue:
        task, chances = self.running.task, long_texts.combine(judged, self.spec.sentence_rule)
        label = self.running.choose([chances[str(name)] for name in self.running.classes])
        scores = {name: round(chance, 4) for name, chance in chances.items()}
        return replace(with_label(record, task).unannotated(), labels={task: label}, scores={task: scores}, hint=None)

    def _chances(self, groups: Sequence[Sequence[Dialogue]]) -> list[list[Chances]]:
        """Judge groups of short texts, all in the same batches."""
        predictions = super()._predict([part for group in groups for part in group], False, Counter())
        chances = (prediction.scores[self.running.task] for prediction in predictions)
        return [list(islice(chances, len(group))) for group in groups]

    def _prepare(self, records: list[Record], remarks: Counter[str]) -> list[Dialogue | Broken]:
        given: Sequence[Record | Broken] = records
        if self.reads_hints and any(getattr(each, "hint", None) is None for each in records):
            if self.hinter is None:
                raise SarcasmError("This classifier reads explanations. Use ss.ExplainAndClassify(explainer, [it]).")
            given = self.hinter(records)
        ready = [
            each if isinstance(each, Broken) else as_dialogue(with_label(each, self.running.task)) for each in given
        ]
        collator = self.running.collator()
        fitted = (collator.fit(each)[0] for each in ready if isinstance(each, Dialogue))
        remarks.update(count_cuts(fitted, collator.max_tokens))
        sound = [each for each in ready if isinstance(each, Dialogue)]
        checked = iter(self.running.with_media_checked(sound, remarks, "classified"))
        return [next(checked) if isinstance(each, Dialogue) else each for each in ready]

    def _run(self, records: list[Dialogue], batch: LabelBatch, *options: object) -> list[Dialogue]:
        collator = self.running.collator()
        note = f"Too long for the {self.running.task} model, which skipped its middle."
        return [
            replace(prediction, hint=None, analysis_note=note if collator.fit(record)[0].last_is_cut else None)
            for record, prediction in zip(records, super()._run(records, batch), strict=True)
        ]


def _alone(record: Dialogue, parts: Sequence[Part]) -> list[Dialogue]:
    return [Dialogue([Turn("", part.of(record.text))]) for part in parts]


def _in_context(record: Dialogue, passages: Sequence[Part]) -> list[Dialogue]:
    """Each passage keeps the speaker and the hint, and the first also the earlier turns, which it answers."""
    turns = [Turn(record.turns[-1].speaker, passage.of(record.text)) for passage in passages]
    contexts = [record.turns[:-1] if number == 0 else [] for number in range(len(turns))]
    return [Dialogue([*context, turn], hint=record.hint) for context, turn in zip(contexts, turns, strict=True)]
