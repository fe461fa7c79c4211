"""What is in a picture, by two pretrained networks: DETR's objects, and the words that OCR reads."""

import hashlib
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torchvision import ops
from torchvision.transforms import v2
from transformers import AutoModelForObjectDetection, PreTrainedModel
from transformers.utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from sarcasm_suite._utils.extras import require
from sarcasm_suite._utils.files import AnyPath, file_digest
from sarcasm_suite._utils.hub import commit_of, is_at_hand
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.features.cache import Shelf
from sarcasm_suite.io.pictures import load_picture
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.records import Post
from sarcasm_suite.storage import model_folder

OCR_MODULES = ("rapidocr", "onnxruntime")

_OBJECTS = 15
_SHORT_SIDE, _LONG_SIDE = 320, 640  # of what DETR sees
_OCR_SIDE = 960  # the longest side that is read
_IN_MEMORY = 512  # pictures without a file. They aren't written to the cache, and a window of records must fit


class Written(NamedTuple):
    text: str
    corners: tuple[float, float, float, float]  # as shares of the picture
    score: float


class Proposals(NamedTuple):
    objects: np.ndarray  # [object, 5 + feature]: corners as shares, score, DETR's vector. The first is the picture
    lines: list[list[Written]]
    aspect: float  # width over height


def describe_proposer(name: str) -> JsonObject:
    config = transformer.describe_config(name)
    if config["model_type"] != "detr":
        raise SarcasmError(f"{name} is a {config['model_type']}. The proposer is a DETR, as facebook/detr-resnet-50.")
    return {"config": config | {"num_labels": transformer.fetch_config(name).num_labels}, "commit": commit_of(name)}


class Proposer:
    """Its networks are loaded for the first picture that isn't in the cache."""

    def __init__(
        self, name: str, description: JsonObject, ocr: bool, cache: AnyPath | None, weights: Path | None
    ) -> None:
        self.name, self.description, self.ocr, self.weights = name, description, ocr, weights
        self.device = torch.device("cpu")
        self._objects = Shelf(cache, "objects", {"extractor": name, "sides": [_SHORT_SIDE, _LONG_SIDE]})
        self._words = Shelf(cache, "words", {"extractor": "rapidocr", "side": _OCR_SIDE})
        self._recent: dict[bytes, Proposals] = {}

    def __call__(self, post: Post) -> Proposals:
        if post.picture is not None:
            return self._remembered(post.picture)
        assert post.image is not None
        key = file_digest(post.image)
        objects, words = self._objects.get(key), self._words.get_value(key) if self.ocr else []
        is_cached = objects is not None and words is not None  # then only the picture's size is needed
        picture, (width, height) = load_picture(post.image, at_least=1 if is_cached else _OCR_SIDE)
        if objects is None:
            self._objects.put(key, objects := self.find_objects(picture))
        if words is None:
            self._words.put_value(key, words := self.read_words(picture))
        return Proposals(objects, [[Written(*word) for word in line] for line in words], width / height)

    def _remembered(self, picture: Image.Image) -> Proposals:
        key = hashlib.sha256(str(picture.size).encode() + picture.tobytes()).digest()
        if (found := self._recent.get(key)) is None:
            picture = load_picture(picture)[0]
            lines = self.read_words(picture) if self.ocr else []
            found = Proposals(self.find_objects(picture), lines, picture.width / picture.height)
            self._recent = dict(list(self._recent.items())[-_IN_MEMORY:]) | {key: found}
        return found

    @cached_property
    def network(self) -> PreTrainedModel:
        commit = self.description.get("commit")  # release 0.1.0 stored none
        if self.weights is None and not is_at_hand(self.name, "weights", commit=commit):
            log.warning(f"Downloading {self.name} from the Hugging Face hub, once. It finds the objects in pictures.")
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            source = None if self.weights else self.name
            network = transformer.build(AutoModelForObjectDetection, self.description, source, commit)
            if self.weights:
                stored = model_folder.read_weights(self.weights)
                model_folder.fill(network.state_dict(keep_vars=True), stored, self.weights)
        return network.eval()

    def find_objects(self, picture: Image.Image) -> np.ndarray:
        scale = min(_SHORT_SIDE / min(picture.size), _LONG_SIDE / max(picture.size))
        width, height = (max(round(side * scale), 32) for side in picture.size)
        pixels = v2.functional.pil_to_tensor(picture.resize((width, height), Image.Resampling.BILINEAR)) / 255
        pixels = v2.functional.normalize(pixels, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
        with torch.inference_mode(False):
            network = self.network.to(self.device)
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            found = network(pixels[None].to(self.device))
        scores, best = found.logits[0].softmax(1)[:, :-1].amax(1).topk(min(_OBJECTS, found.logits.shape[1]))
        corners = ops.box_convert(found.pred_boxes[0, best], "cxcywh", "xyxy").clamp(0, 1)
        whole = torch.cat([scores.new_tensor([0, 0, 1, 1, 1]), found.encoder_last_hidden_state[0].mean(0)])
        objects = torch.column_stack([corners, scores, found.last_hidden_state[0, best]])
        return torch.cat([whole[None], objects]).cpu().numpy()

    def read_words(self, picture: Image.Image) -> list[list[Written]]:
        side = max(max(picture.size), 32)
        picture = picture.resize([max(round(each * min(_OCR_SIDE / side, 1)), 32) for each in picture.size])
        with _reading:  # the reader keeps its options on itself
            found = self._reader(picture, return_word_box=True)

        def written(text: str, score: float, points: list[list[float]]) -> Written:
            shares = (np.array(points) / picture.size).clip(0, 1).round(4)
            return Written(text, (*shares.min(0).tolist(), *shares.max(0).tolist()), round(float(score), 3))

        lines = found.word_results if getattr(found, "txts", None) else ()
        return [own for line in lines if (own := [written(*word) for word in line if word[0].strip() and word[2]])]

    @cached_property
    def _reader(self) -> Any:
        require("ocr", *OCR_MODULES)
        from rapidocr import RapidOCR

        threads = min(torch.get_num_threads(), os.cpu_count() or 1)
        options = {"Global.log_level": "error", "Global.use_cls": False, "Det.limit_side_len": 448}
        return RapidOCR(params=options | {"EngineConfig.onnxruntime.intra_op_num_threads": threads})

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("network", "_reader")}


_reading = threading.Lock()
