"""MSTI's network (figure 2). Each ablation leaves parts out, and builds no weights for them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sarcasm_suite.core import Detector
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.msti.backbones import Backbone
from sarcasm_suite.msti.batches import Pictures, PostBatch, Text
from sarcasm_suite.msti.blocks import B2M, M2N, MCE, VISUAL_TOKENS, Attention, FiLM
from sarcasm_suite.msti.detectors.yolo import YOLO
from sarcasm_suite.msti.options import MSTIOptions
from sarcasm_suite.msti.taggers import BiLSTMCRF, LinearTagger


class Output(NamedTuple):
    emissions: Tensor | None  # [batch, word, tag]
    boxes: Any  # the detector's raw output
    attention: Attention | None = None


class MSTINetwork(nn.Module):
    """``tags`` says whether there is a tagger, and ``anchor_sizes`` whether there is a detector.

    ``target_bias`` (subtracted from the O tag's emissions) and ``box_threshold`` are stored with the weights.
    """

    target_bias: Tensor
    box_threshold: Tensor

    def __init__(
        self,
        options: MSTIOptions,
        encoder: Any | None,
        backbone: Backbone | None,
        tags: bool,
        anchor_sizes: Sequence[Sequence[float]] | None,
    ) -> None:
        super().__init__()
        self.encoder, self.backbone, self.skip = encoder, backbone, options.skip_connections
        self.feature_dropout = nn.Dropout2d(options.feature_dropout)
        self.register_buffer("target_bias", torch.tensor(0.0))
        self.register_buffer("box_threshold", torch.tensor(0.5))
        self.mce = self.b2m = self.m2n = self.film = None
        self.detector: Detector | None = None
        self.tagger: BiLSTMCRF | LinearTagger | None = None
        if encoder is not None:
            width = options.width or encoder.config.hidden_size
            self.project = nn.Linear(encoder.config.hidden_size, width) if options.width else nn.Identity()
            if options.mce_layers:
                heads = options.heads or max(width // 64, 1)
                if width % heads:
                    raise SarcasmError(f"{heads} heads don't divide the width of {width}. Change --model.heads.")
                self.mce = MCE(width, heads, options.mce_layers, options.dropout)
            if tags and options.tagger == "crf":
                self.tagger = BiLSTMCRF(width, options.lstm_hidden, options.lstm_layers, options.dropout)
            elif tags:
                self.tagger = LinearTagger(width, options.dropout)
            if backbone is not None:
                self.b2m = B2M(backbone.channels, width)
                gain = 0.1 if self.skip and backbone.frozen else 1.0  # fixed features can't outgrow the noise
                self.m2n = M2N(backbone.channels, width, gain) if anchor_sizes else None
                self.film = FiLM(backbone.channels, width) if anchor_sizes and options.film else None
        if backbone is not None and anchor_sizes:
            self.detector = YOLO(options, backbone.channels, anchor_sizes)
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

    def _tokens(self, text: Text, pictures: Pictures | None, maps: list[Tensor] | None) -> tuple[Tensor, Tensor]:
        """The sequence G of equation 2, and its mask. A post without a picture has its visual tokens masked."""
        assert self.encoder is not None
        pieces = self.encoder(input_ids=text.ids, attention_mask=text.mask).last_hidden_state
        words = self.project(pieces.flatten(0, 1)[text.firsts])  # [batch, word, width]
        if self.b2m is None or pictures is None or maps is None:
            return words, text.word_mask
        visual = words.new_zeros(len(words), VISUAL_TOKENS, words.shape[2])
        visual = visual.index_copy(0, pictures.rows, self.b2m(maps).to(words.dtype))
        seen = text.word_mask.new_zeros(len(words), VISUAL_TOKENS).index_fill(0, pictures.rows, True)
        return torch.cat([words, visual], dim=1), torch.cat([text.word_mask, seen], dim=1)
