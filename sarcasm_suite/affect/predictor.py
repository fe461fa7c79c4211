"""Raw dialogues to labels and their probabilities."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sarcasm_suite.affect.batches import LabelBatch
from sarcasm_suite.core import M, Predictor
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import DialogueInput, make_dialogue
from sarcasm_suite.nn import count_cuts
from sarcasm_suite.records import Broken, Dialogue, Kind, Record, as_dialogue, with_label
from sarcasm_suite.storage.roles import stored_role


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
        return [replace(prediction, hint=None) for prediction in super()._run(records, batch)]
