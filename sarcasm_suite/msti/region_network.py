"""MSTI with proposed regions as its visual tokens."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.msti.batches import PostBatch, Text
from sarcasm_suite.msti.blocks import GRID, Attention
from sarcasm_suite.msti.detectors.regions import RegionScorer, RegionTokens
from sarcasm_suite.msti.network import MSTINetwork, Output
from sarcasm_suite.msti.options import MSTIOptions, MSTISpec
from sarcasm_suite.msti.regions import Regions


class RegionNetwork(MSTINetwork):
    """The text encoder reads the picture's words after the post's, and the regions meet the post in the MCE.

    With ``single_stream`` they go through the text encoder itself, as in VL-BERT, Unicoder-VL and UNITER.
    """

    def __init__(self, options: MSTIOptions, encoder: PreTrainedModel, spec: MSTISpec) -> None:
        super().__init__(options, encoder, None, spec)
        assert spec.proposer is not None
        width, self.single_stream = options.width or encoder.config.hidden_size, options.single_stream
        self.word_norm = nn.Identity() if self.single_stream else nn.LayerNorm(width)
        self.regions = RegionTokens(spec.proposer["config"]["d_model"], width, options.ocr, options.feature_dropout)
        if self.single_stream:  # as small as the words' embeddings
            nn.init.constant_(self.regions.norm.weight, 0.05)
        self.detector = RegionScorer(options, width) if spec.boxes else None

    def forward(self, batch: PostBatch, attention: bool = False) -> Output:
        text, pictures = batch.text, batch.pictures
        assert text is not None
        regions, looks, length = pictures and pictures.regions, None, text.word_mask.shape[1]
        if self.single_stream and pictures and regions:
            words, visual = self._in_one_stream(text, pictures.rows, regions)
        else:
            pieces = self.word_norm(self.project(self.encode(text)))
            tokens, mask = pieces[text.firsts], text.word_mask
            if pictures and regions:
                written = pieces[text.written[pictures.rows]] * (text.written[pictures.rows] > 0)[..., None]
                tokens, mask = self.joined(tokens, mask, self.regions(regions, written), regions.mask, pictures.rows)
            if self.mce is not None:
                if attention and pictures and regions:
                    looks = _maps(self.mce.crossing(tokens, mask, length), length, pictures.rows, regions)
                tokens = self.mce(tokens, mask)
            words, visual = tokens[:, :length], tokens[pictures.rows if pictures else [], length:]
        emissions = None if self.tagger is None else self.tagger(words, text.word_mask)
        return Output(emissions, self.detector(visual, regions) if self.detector and regions else None, looks)

    def _in_one_stream(self, text: Text, rows: Tensor, regions: Regions) -> tuple[Tensor, Tensor]:
        """Regions follow the first window of their post."""
        assert self.encoder is not None
        embedded, length = self.encoder.get_input_embeddings()(text.ids), text.ids.shape[1]
        windows = text.firsts[rows, 0] // length
        tokens, mask = self.joined(embedded, text.mask, self.regions(regions, embedded), regions.mask, windows)
        # Regions have no order, so they share one position. RoBERTa's positions start after its padding's.
        first = getattr(self.encoder.embeddings, "padding_idx", -1) + 1
        positions = first + F.pad(torch.arange(length, device=rows.device), (0, tokens.shape[1] - length))
        inputs = {"inputs_embeds": tokens, "attention_mask": mask, "position_ids": positions.expand(len(mask), -1)}
        hidden = self.encoder(**inputs).last_hidden_state
        return hidden[:, :length].flatten(0, 1)[text.firsts], hidden[windows, length:]


def _maps(crossing: Tensor, words: int, rows: Tensor, regions: Regions) -> Attention:
    """A cell of the picture gets the mean of the regions that cover it, the smaller counting more."""
    edges = torch.linspace(0, 1, GRID + 1, device=crossing.device)
    low, high = regions.corners[..., :2, None], regions.corners[..., 2:, None]
    shares = (torch.minimum(high, edges[1:]) - torch.maximum(low, edges[:-1])).clamp_min(0) / (high - low + 1e-6)
    cover = shares[:, :, 1, :, None] * shares[:, :, 0, None, :]  # [picture, region, row, column]
    cells = (cover * crossing[rows, words:, None, None]).sum(1) / cover.sum(1)
    return Attention(cells.new_zeros(len(crossing), GRID, GRID).index_copy(0, rows, cells), crossing[:, :words])
