"""One encoder that learns sentiment, emotion and humour at once. pack.py divides it into three starters.

PYTHONPATH=starter_data sarcasm fit joint.JointClassifier --config starter_data/joint.yaml --init EARLIER_MODEL
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from affect_sets import TASKS
from torch import Tensor

import sarcasm_suite as ss
from sarcasm_suite.affect.batches import LabelBatch


class JointClassifier(ss.AffectClassifier):
    """Its classes are such as ``emotion=joy``, and a record has a list of one for each task that it is labelled for.

    A record's own explanation is read in place of a generated one, which would take seconds a record to make.
    """

    def gold(self, records: Sequence[ss.Dialogue], split: str | None = None) -> list[ss.Dialogue]:
        return super().gold([replace(record, hint=record.explanation) for record in records], split)

    def loss(self, batch: LabelBatch) -> Tensor:
        logits, losses = self(batch), []
        for task in TASKS:
            columns = [name.startswith(f"{task}=") for name in self.classes]
            log_chances = logits[:, columns].log_softmax(1)
            losses.append(-(log_chances * batch.labels[:, columns]).sum(1))  # 0 for a record without this label
        return torch.stack(losses).sum(0).mean()
