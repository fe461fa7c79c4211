"""Raw posts to targets and boxes."""

from collections import Counter
from copy import copy
from dataclasses import replace
from typing import Any

from sarcasm_suite.core import M, Predictor
from sarcasm_suite.data import Post, make_post
from sarcasm_suite.data.pictures import PictureSource
from sarcasm_suite.errors import SarcasmError


class Identifier(Predictor[M]):
    """Finds what a post mocks.

    Example:
        >>> post = ss.load("runs/msti").identify("Lovely, another on-time train", image="platform.jpg")
        >>> post.targets, post.boxes

    Boxes that score under ``min_score`` are left out; set it to 0 for predictions that will be scored by AP.
    With ``details`` set, each prediction for a picture has ``attention``.
    """

    BATCH_SIZE = 8
    _min_score: float | None = None

    @property
    def min_score(self) -> float:
        chosen = (self._min_score, self.running.hparams["box_threshold"], float(self.running.network.box_threshold))
        return next(each for each in chosen if each is not None)

    @min_score.setter
    def min_score(self, score: float) -> None:
        self._min_score = score

    def identify(self, text: str | Post, image: PictureSource | None = None, *, attention: bool = False) -> Post:
        """Return the post with its ``targets``, as offsets into ``text``, and ``boxes``, in the picture's pixels.

        Args:
            text: The post as it was written.
            image: A path, a PIL image or an array.
            attention: Add both attention maps (equations 8 and 9) under ``extra["attention"]``.
        """
        own = copy(self)
        own.details = self.details or attention
        return own.predict([make_post(text, image)])[0]

    def _prepare(self, records: list[Any], remarks: Counter[str]) -> list[Any]:
        if not all(isinstance(record, Post) for record in records):
            raise SarcasmError("An MSTI model reads posts, and these records are dialogues.")
        if "image" not in self.running.spec.modalities:
            ignored = sum(post.picture_source is not None for post in records)
            remarks["Posts whose picture this model ignores, as it was trained without any"] += ignored
        if self.running.proposer:
            self.running.proposer.device = self.running.device
        return records

    def _run(self, records: list[Post], batch: Any, *options: Any) -> list[Post]:
        return [
            replace(post, boxes=post.boxes and [box for box in post.boxes if (box.score or 0) >= self.min_score])
            for post in super()._run(records, batch, self.details)
        ]
