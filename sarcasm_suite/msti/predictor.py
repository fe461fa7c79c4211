"""Raw posts to targets and boxes."""

from collections import Counter
from copy import copy
from dataclasses import replace
from importlib.util import find_spec

from sarcasm_suite import starters
from sarcasm_suite.core import M, Predictor
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import make_post
from sarcasm_suite.io.pictures import PictureSource
from sarcasm_suite.msti.batches import PostBatch, PostCollator
from sarcasm_suite.msti.proposals import OCR_MODULES
from sarcasm_suite.records import Post, Record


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
        """Find what one post mocks.

        Args:
            text: The post as it was written.
            image: A path, a PIL image or an array.
            attention: Add both attention maps (equations 8 and 9) under ``extra["attention"]``.

        Returns:
            The post with its ``targets``, as offsets into ``text``, and ``boxes``, in the picture's pixels.

        Raises:
            SarcasmError: The text is empty, or the picture can't be read.
        """
        own = copy(self)
        own.details = self.details or attention
        return own.predict([make_post(text, image)])[0]

    def _prepare(self, records: list[Record], remarks: Counter[str]) -> list[Post]:
        posts = [record for record in records if isinstance(record, Post)]
        if len(posts) < len(records):
            raise SarcasmError("An MSTI model reads posts, and these records are dialogues.")
        pictures = sum(post.picture_source is not None for post in posts)
        if "image" not in self.running.spec.modalities:
            remarks["Posts whose picture this model ignores, as it was trained without any"] += pictures
        elif self._lacks_ocr():
            remarks["Posts whose picture is ignored, as boxes need pip install 'sarcasm-suite[ocr]'"] += pictures
        if self.running.proposer:
            self.running.proposer.device = self.running.device
        return posts

    @property
    def identity(self) -> str | None:
        own = super().identity
        return f"{own}-no-ocr" if own and self._lacks_ocr() else own

    def _lacks_ocr(self) -> bool:
        """The starter has to work on a plain install. A user's own model is refused instead."""
        is_starter = self.source is not None and self.source.resolve().parent == starters.FOLDER.resolve()
        return is_starter and self.running.proposer is not None and not all(map(find_spec, OCR_MODULES))

    def _is_text_alone(self, record: Record) -> bool:
        return (isinstance(record, Post) and record.picture_source is None) or super()._is_text_alone(record)

    def _collator(self) -> PostCollator:
        collator = self.running.collator()
        return replace(collator, image_size=None, proposer=None) if self._lacks_ocr() else collator

    def _run(self, records: list[Post], batch: PostBatch, *options: object) -> list[Post]:
        return [
            replace(post, boxes=post.boxes and [box for box in post.boxes if (box.score or 0) >= self.min_score])
            for post in super()._run(records, batch, self.details)
        ]
