"""Posts to MSTI's batches."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torchvision import ops, tv_tensors
from torchvision.transforms import v2

from sarcasm_suite.io.pictures import load_picture, picture_size
from sarcasm_suite.msti.detectors.anchors import GoldBoxes
from sarcasm_suite.msti.proposals import Proposals, Proposer
from sarcasm_suite.msti.regions import Regions, make_regions, picture_words, stack_regions, word_form
from sarcasm_suite.msti.words import Word, split_words, to_tags
from sarcasm_suite.nn import Tokenizer, padded
from sarcasm_suite.records import Post

_MOST_PIECES_A_WORD = 24
_LEAST_LEFT = 0.6  # a move that leaves less of any box than this is not made

# No flips, rotations or mosaics: many targets are writing in the picture, and the text refers to this picture.
_MOVE = v2.RandomAffine(
    degrees=0, translate=(0.1, 0.1), scale=(0.7, 1.25), interpolation=v2.InterpolationMode.BILINEAR, fill=114
)
_RECOLOUR = v2.ColorJitter(brightness=0.3, contrast=0.3, saturation=0.3)


class Text(NamedTuple):
    """A text longer than the encoder's window takes several rows."""

    ids: Tensor  # [window, sub-word]
    mask: Tensor  # [window, sub-word]
    firsts: Tensor  # [batch, word]: where each word's first sub-word is in the flattened ids
    word_mask: Tensor  # [batch, word]
    written: Tensor  # [batch, picture word]: as firsts, for the words in the picture; 0 for padding


class Pictures(NamedTuple):
    """The pictures of those posts that have one."""

    rows: Tensor  # [picture]: each picture's place in the batch
    pixels: Tensor  # [picture, 3, size, size], uint8
    sizes: Tensor  # [picture, 2]: the original width and height
    regions: Regions | None = None  # in place of the pixels


class Gold(NamedTuple):
    tags: Tensor  # [batch, word]
    has_tags: Tensor  # [batch]
    boxes: GoldBoxes  # for each picture
    has_boxes: Tensor  # [picture]


class PostBatch(NamedTuple):
    posts: int
    text: Text | None
    pictures: Pictures | None
    gold: Gold | None = None


@dataclass
class PostCollator:
    """Without a tokenizer there is no text, and without an image size there are no pictures."""

    tokenizer: Tokenizer | None
    window: int
    image_size: int | None
    training: bool = False
    augment: bool = False
    proposer: Proposer | None = None

    def length(self, record: Post) -> int:
        """In sub-words, since those are what the encoder pads."""
        forms = [word.form for word in split_words(record.text)] + _written(self._proposals(record))
        return len(self.tokenizer.pieces(" ".join(forms)).ids) if self.tokenizer else 1

    def __call__(self, records: list[Post]) -> PostBatch:
        words = [split_words(post.text) for post in records]
        found = list(map(self._proposals, records))
        text = self._text(words, list(map(_written, found)), self.tokenizer) if self.tokenizer else None
        rows = [row for row, post in enumerate(records) if self.image_size and post.picture_source is not None]
        loaded = [self._picture(records[row]) for row in rows]
        pictures = None
        if loaded:
            pixels, sizes, _ = zip(*loaded, strict=True)
            regions = [make_regions(own, post.text) for own, post in zip(found, records, strict=True) if own]
            stacked = stack_regions(regions) if regions else None
            pictures = Pictures(torch.tensor(rows), torch.stack(pixels), torch.stack(sizes), stacked)
        if not self.training:
            return PostBatch(len(records), text, pictures)
        corners = pad_sequence([boxes for *_, boxes in loaded] or [torch.zeros(0, 4)], batch_first=True)
        gold = Gold(
            padded([to_tags(own, post.targets or []) for own, post in zip(words, records, strict=True)], 0),
            torch.tensor([post.targets is not None for post in records]),
            GoldBoxes(corners, corners[..., 2] > corners[..., 0]),
            torch.tensor([records[row].boxes is not None for row in rows], dtype=torch.bool),
        )
        return PostBatch(len(records), text, pictures, gold)

    def _proposals(self, post: Post) -> Proposals | None:
        return self.proposer(post) if self.proposer and post.picture_source is not None else None

    def _text(self, posts: list[list[Word]], written: list[list[str]], tokenizer: Tokenizer) -> Text:
        """A picture's words follow its post's, after a separator."""
        room = self.window - len(tokenizer.suffix)
        most = min(_MOST_PIECES_A_WORD, room - len(tokenizer.prefix))
        windows: list[list[int]] = []

        def place(pieces: list[int]) -> tuple[int, int]:
            if len(windows[-1]) + len(pieces) > room:
                windows.append(list(tokenizer.prefix))
            windows[-1] += pieces
            return len(windows) - 1, len(windows[-1]) - len(pieces)

        def placed(forms: list[str]) -> list[tuple[int, int]]:
            return [place(tokenizer.pieces(form).ids[:most] or [tokenizer.unknown]) for form in forms]

        of_posts, of_pictures = [], []
        for words, more in zip(posts, written, strict=True):
            windows.append(list(tokenizer.prefix))
            of_posts.append(placed([word.form for word in words]))
            place(tokenizer.middle if more else [])
            of_pictures.append(placed(more))
        ids, mask = tokenizer.batch([window + tokenizer.suffix for window in windows])
        firsts, later = (
            padded([[row * ids.shape[1] + column for row, column in own] for own in places], -1)
            for places in (of_posts, of_pictures)
        )
        return Text(ids, mask, firsts.clamp_min(0), firsts >= 0, later.clamp_min(0))

    def _picture(self, post: Post) -> tuple[Tensor, Tensor, Tensor]:
        """Pixels, the original size, and the boxes as shares of the picture."""
        assert self.image_size and post.picture_source is not None
        if self.proposer:
            size = picture_size(post.picture_source)
            return torch.zeros(0), torch.tensor(size), box_shares(post, size)
        picture, size = load_picture(post.picture_source, at_least=self.image_size)
        picture = picture.resize((self.image_size, self.image_size), Image.Resampling.BILINEAR)
        corners = box_shares(post, size) if self.training else torch.zeros(0, 4)
        if self.training and self.augment:
            picture, corners = _moved(picture, corners)
            picture = _RECOLOUR(picture)
        return v2.functional.pil_to_tensor(picture), torch.tensor(size), corners


def _written(found: Proposals | None) -> list[str]:
    return [word_form(word.text) for line in picture_words(found) for word in line] if found else []


def box_shares(post: Post, size: tuple[int, int]) -> Tensor:
    """[box, 4] corners from 0 to 1, without the boxes that have no area."""
    corners = (torch.tensor([box.box for box in post.boxes or []]).view(-1, 4) / torch.tensor(size * 2)).clamp(0, 1)
    return corners[(corners[:, 2:] > corners[:, :2]).all(1)]


def _moved(picture: Image.Image, corners: Tensor) -> tuple[Image.Image, Tensor]:
    side = picture.width
    boxes = tv_tensors.BoundingBoxes(corners * side, format="XYXY", canvas_size=(side, side), clamping_mode=None)
    moved, whole = _MOVE(picture, boxes) if len(corners) else (_MOVE(picture), boxes)
    whole = whole.as_subclass(Tensor) / side
    left = whole.clamp(0, 1)
    return (moved, left) if (ops.box_area(left) >= _LEAST_LEFT * ops.box_area(whole)).all() else (picture, corners)
