"""The parts that can be swapped, by what they must do."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from torch import Tensor

from sarcasm_suite.records import Broken, Kind, Record


@runtime_checkable
class Explainer(Protocol):
    """What ``ExplainAndClassify`` and ``with_hints`` take explanations from."""

    @property
    def kind(self) -> Kind:
        """Whether it reads dialogues or posts."""

    @property
    def identity(self) -> str | None:
        """A name for all that decides its answers, under which they are cached. None caches nothing."""

    def predict_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken]:
        """Each record with its explanation. It is given only sound ones, and ``remarks`` are told at the end."""


class Detector(Protocol):
    """The side of MSTI that finds boxes: an ``nn.Module``. Corners are shares of the picture's sides."""

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        """Its raw output, from a list of feature maps at strides 8, 16 and 32, or from regions and their tokens."""

    def loss(self, raw: Any, rows: Tensor, corners: Tensor, mask: Tensor) -> Tensor:
        """The mean loss of the pictures that ``rows`` marks, from [picture, box, 4] gold corners and their mask."""

    def detect(self, raw: Any) -> list[Tensor]:
        """For each picture, [box, 5] corners and scores, best first."""
