"""MSTI's network (figure 2). Each ablation leaves parts out, and builds no weights for them."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.core import Detector
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.msti.backbones import Backbone
from sarcasm_suite.msti.batches import Pictures, PostBatch, Text
from sarcasm_suite.msti.blocks import B2M, M2N, MCE, Attention, FiLM
from sarcasm_suite.msti.detectors.rcnn import RCNN
from sarcasm_suite.msti.detectors.yolo import YOLO
from sarcasm_suite.msti.options import MSTIOptions, MSTISpec
from sarcasm_suite.msti.taggers import BiLSTMCRF, LinearTagger

_WINDOWS_AT_ONCE = 64


class Output(NamedTuple):
    emissions: Tensor | None  # [batch, word, tag]
    boxes: Any  # the detector's raw output
    attention: Attention | None = None


class MSTINetwork(nn.Module):
    """``target_bias`` (subtracted from the O tag's emissions) and ``box_threshold`` are stored with the weights."""

    target_bias: Tensor
    box_threshold: Tensor

    def __init__(
        self, options: MSTIOptions, encoder: PreTrainedModel | None, backbone: Backbone | None, spec: MSTISpec
    ) -> None:
        super().__init__()
        self.encoder, self.backbone, self.skip = encoder, backbone, options.skip_connections
        self.feature_dropout = nn.Dropout2d(options.feature_dropout)
        self.register_buffer("target_bias", torch.tensor(0.0))
        self.register_buffer("box_threshold", torch.tensor(0.5))
        self.mce = self.b2m = self.m2n = self.film = None
        self.detector: Detector | None = None
        tags, boxes, mended = spec.tags, spec.finds_boxes, spec.revision > 1
        self.tagger: BiLSTMCRF | LinearTagger | None = None
        if encoder is not None:
            width = options.width or encoder.config.hidden_size
            self.project = nn.Linear(encoder.config.hidden_size, width) if options.width else nn.Identity()
            if options.mce_layers:
                heads = options.heads or max(width // 64, 1)
                if width % heads:
                    option = argument("model.heads", None)
                    raise SarcasmError(f"{heads} heads don't divide the width of {width}. Change {option}.")
                self.mce = MCE(width, heads, options.mce_layers, options.dropout)
            if tags and options.tagger == "crf":
                self.tagger = BiLSTMCRF(width, options.lstm_hidden, options.lstm_layers, options.dropout)
            elif tags:
                self.tagger = LinearTagger(width, options.dropout)
            if backbone is not None:
                self.b2m = B2M(backbone.channels, width)
                gain = 0.1 if self.skip and backbone.frozen else 1.0  # fixed features can't outgrow the noise
                self.m2n = M2N(backbone.channels, width, gain, mended) if boxes else None
                self.film = FiLM(backbone.channels, width) if boxes and options.film and mended else None
                self.word_norm, self.visual_norm = ((nn.LayerNorm if mended else nn.Identity)(width) for _ in range(2))
        if backbone is not None and boxes:
            own = backbone.channels
            self.detector = YOLO(options, own, spec.anchors) if spec.anchors else RCNN(options, own)
        self.to(memory_format=torch.channels_last)

    def forward(self, batch: PostBatch, attention: bool = False) -> Output:
        pictures, text = batch.pictures, batch.text
        maps = emissions = looks = None
        if self.backbone is not None and pictures is not None:
            maps = [self.feature_dropout(each) for each in self.backbone(pictures.pixels)]
        if text is not None:
            tokens, mask = self._tokens(text, pictures, maps)
            if self.mce is not None:
                looks = self.mce.attention(tokens, mask) if attention and maps is not None else None
                tokens = self.mce(tokens, mask)
            words = text.word_mask.shape[1]
            if self.tagger is not None:
                emissions = self.tagger(tokens[:, :words], text.word_mask)
            if self.m2n is not None and maps is not None and pictures is not None:
                restored = self.m2n(tokens[pictures.rows, words:], [each.shape[-1] for each in maps])
                maps = [new + old for new, old in zip(restored, maps, strict=True)] if self.skip else restored
                if self.film is not None:
                    maps = self.film(maps, tokens[pictures.rows, :words], text.word_mask[pictures.rows])
        return Output(emissions, self.detector(maps) if self.detector and maps else None, looks)

    def encode(self, text: Text) -> Tensor:
        """[window × sub-word, ·]. A few windows go through at a time, so that a long text needs little memory."""
        assert self.encoder is not None
        parts = zip(text.ids.split(_WINDOWS_AT_ONCE), text.mask.split(_WINDOWS_AT_ONCE), strict=True)
        hidden = [self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state for ids, mask in parts]
        return torch.cat(hidden).flatten(0, 1)

    @staticmethod
    def joined(words: Tensor, mask: Tensor, visual: Tensor, seen: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The sequence G of equation 2, and its mask. Only ``rows`` have visual tokens."""
        spread = words.new_zeros(len(words), *visual.shape[1:]).index_copy(0, rows, visual.to(words.dtype))
        seen = mask.new_zeros(spread.shape[:2]).index_copy(0, rows, seen)
        return torch.cat([words, spread], dim=1), torch.cat([mask, seen], dim=1)

    def _tokens(self, text: Text, pictures: Pictures | None, maps: list[Tensor] | None) -> tuple[Tensor, Tensor]:
        words = self.project(self.encode(text)[text.firsts])  # [batch, word, width]
        if self.b2m is None:
            return words, text.word_mask
        words = self.word_norm(words)  # the two come at very different scales
        if pictures is None or maps is None:
            return words, text.word_mask
        visual = self.visual_norm(self.b2m(maps))
        return self.joined(words, text.word_mask, visual, text.word_mask.new_ones(visual.shape[:2]), pictures.rows)
