"""MSTI as a LightningModule."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, Unpack

import torch
from torch import nn

from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.core import Access, PredictorOptions, TaskModule, takes
from sarcasm_suite.data.datamodules import PostDataModule, RecordDataModule
from sarcasm_suite.errors import MissingModality, SarcasmError
from sarcasm_suite.io.pictures import picture_size
from sarcasm_suite.metrics import BoxScores, RecordMetric, Scores, TargetScores
from sarcasm_suite.msti.backbones import Backbone, DINOv2, TimmBackbone, describe_dinov2, is_transformer
from sarcasm_suite.msti.batches import PostBatch, PostCollator, box_shares
from sarcasm_suite.msti.detectors.anchors import YOLO_SIZES, fit_sizes
from sarcasm_suite.msti.findings import Finding, best_bias, best_threshold, find_targets
from sarcasm_suite.msti.network import MSTINetwork
from sarcasm_suite.msti.options import MSTIOptions, MSTISpec
from sarcasm_suite.msti.predictor import Identifier
from sarcasm_suite.msti.proposals import Proposer, describe_proposer
from sarcasm_suite.msti.region_network import RegionNetwork
from sarcasm_suite.nn import choose_device
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.records import Post, Span

_PROPOSER_WEIGHTS = "proposer.safetensors"


class MSTI(TaskModule[MSTIOptions, MSTISpec, Post, PostBatch, Finding]):
    """Marks what a post mocks: words in its text, and boxes in its picture.

    Its arguments are the ``--model.*`` options, which ``help()`` lists.

    Raises:
        SarcasmError: An option has a value that can't be used.

    Example:
        >>> model = ss.MSTI()
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.PostDataModule("data/msti"))
        >>> model.predictor().identify("Lovely, another on-time train", image="platform.jpg")
    """

    FAMILY, ROLE, ENGINE = "msti", "target finder", "onnx"
    OPTIONS, SPEC, DATA = MSTIOptions, MSTISpec, PostDataModule
    BASELINES, SIZE_OPTION = ("no-target", "fixed-box"), "image_size"
    network: MSTINetwork
    _proposer_weights: Path | None = None

    @takes(MSTIOptions)
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)  # type: ignore[arg-type]

    def grant(self, access: Access, folder: Path | None = None) -> None:
        super().grant(access, folder)
        if folder and (folder / _PROPOSER_WEIGHTS).is_file():
            self._proposer_weights = folder / _PROPOSER_WEIGHTS
        vars(self).pop("proposer", None)

    @cached_property
    def proposer(self) -> Proposer | None:
        if self.spec.proposer is None:
            return None
        options = self.options
        return Proposer(options.proposer, self.spec.proposer, options.ocr, self.access.features, self._proposer_weights)

    def collator(self, training: bool = False) -> PostCollator:
        options, has_text = self.options, self.spec.text is not None
        return PostCollator(
            self.tokenizer if has_text else None,
            transformer.window(self.text, options.max_tokens) if has_text else 0,
            options.image_size if "image" in self.spec.modalities else None,
            training,
            options.augment,
            self.proposer,
        )

    def loss(self, batch: PostBatch) -> torch.Tensor:
        network, gold = self.network, batch.gold
        emissions, raw, _ = self(batch)
        assert gold is not None
        terms = []
        with torch.autocast(self.device.type, enabled=False):
            if network.tagger is not None and batch.text is not None and (rows := gold.has_tags).any():
                loss = network.tagger.loss(emissions[rows], gold.tags[rows], batch.text.word_mask[rows])
                terms.append(self.options.text_loss_weight * loss * rows.sum())
            if network.detector is not None and (rows := gold.has_boxes).any():
                loss = network.detector.loss(raw, rows, *gold.boxes)
                terms.append(self.options.box_loss_weight * loss * rows.sum())
        return torch.stack(terms).sum() / batch.posts

    def infer(self, batch: PostBatch, attention: bool = False) -> list[Finding]:
        emissions, raw, looks = self.network(batch, attention)
        findings = [Finding()] * batch.posts
        lengths = batch.text.word_mask.sum(1).tolist() if batch.text is not None else []
        if emissions is not None:
            findings = [Finding(own[:length].cpu().clone()) for own, length in zip(emissions, lengths, strict=True)]
        if batch.pictures is None:
            return findings
        rows = batch.pictures.rows.tolist()
        if self.network.detector is not None:
            with torch.autocast(self.device.type, enabled=False):
                found = self.network.detector.detect(raw)
            regions = batch.pictures.regions
            for n, (boxes, size) in enumerate(zip(found, batch.pictures.sizes.tolist(), strict=True)):
                texts = [regions.texts[n][index] for index in boxes[:, 5].long().tolist()] if regions else []
                pixels = boxes[:, :5].cpu() * torch.tensor([*size, *size, 1])
                findings[rows[n]] = findings[rows[n]]._replace(boxes=pixels, texts=texts)
        for row in rows if looks is not None else ():
            maps = looks.text_to_image[row].cpu(), looks.image_to_text[row, : lengths[row]].cpu()
            findings[row] = findings[row]._replace(attention=maps)
        return findings

    def annotate(self, records: Sequence[Post], outputs: Sequence[Finding]) -> list[Post]:
        """Has every box down to a low score, as AP needs. The predictor keeps those worth showing."""
        tagger, bias = self.network.tagger, self.options.target_bias
        targets: Sequence[list[Span] | None] = [None] * len(records)
        if tagger is not None:
            targets = find_targets(tagger, records, outputs, float(self.network.target_bias) if bias is None else bias)
        return [
            replace(post, targets=spans, boxes=found.as_boxes(), **found.as_attention(post.text))
            for post, spans, found in zip((record.unannotated() for record in records), targets, outputs, strict=True)
        ]

    def metrics(self, gold: Sequence[Post]) -> list[RecordMetric]:
        chosen = ((TargetScores, self.network.tagger), (BoxScores, self.network.detector))
        return [metric(sync_on_compute=False) for metric, head in chosen if head is not None]

    def headline(self, scores: Scores) -> float:
        defined = [scores[name] for name in ("f1", "ap50") if scores.get(name) is not None]
        return sum(defined) / len(defined) if defined else scores.get("exact_match", 0.0)

    def predictor(self, **options: Unpack[PredictorOptions]) -> Identifier[Self]:
        return Identifier(self, **options)

    def on_train_start(self) -> None:
        if self.network.backbone is not None:
            self.network.backbone.remember(not self.options.augment)

    def on_train_end(self) -> None:
        if self.network.backbone is not None:
            self.network.backbone.remember(False)

    def calibrate(self, records: Sequence[Post], outputs: Sequence[Finding]) -> None:
        if self.network.tagger is not None and self.options.target_bias is None:
            self.network.target_bias.fill_(best_bias(self.network.tagger, records, outputs))
        if self.network.detector is not None and self.options.box_threshold is None:
            self.network.box_threshold.fill_(best_threshold(records, outputs))

    def inspect(self, data: RecordDataModule) -> MSTISpec:
        options, train = self.options, data.splits["train"]
        pictured = [post for post in train if options.use_image and post.picture_source is not None]
        if options.use_image and not pictured and (options.require_image or not options.use_text):
            raise MissingModality("This recipe requires pictures, and no training post has one. Try the recipe `text`.")
        tags = options.use_text and options.text_loss_weight > 0 and any(post.targets is not None for post in train)
        boxed = [post for post in pictured if post.boxes is not None and options.box_loss_weight > 0]
        if not tags and not boxed:
            raise SarcasmError(
                "There is nothing to learn: no training post has the targets or boxes that this model uses."
            )
        if pictured:
            log.warning(
                f"Modalities: {'text, ' * options.use_text}pictures ({len(pictured):,} of {len(train):,} posts)."
            )
        elif options.use_image:
            log.warning("The data has no pictures, so only the text side is trained.")
        elif any(post.picture_source is not None for post in train):
            log.warning("use_image is false, so the data's pictures aren't used.")
        inherited = self.start_from.spec if self.start_from else MSTISpec(tags=False)
        spec = MSTISpec(modalities={"image": {"posts": len(pictured)}} if pictured else {}, tags=tags)
        spec.revision = inherited.revision if "image" in inherited.modalities and not inherited.proposer else 2
        if options.detector != "yolo":
            spec.boxes = bool(boxed)
        elif boxed and options.anchors == "fitted":
            corners = torch.cat([box_shares(post, picture_size(post.picture_source)) for post in boxed])
            spec.anchors = inherited.anchors or fit_sizes(corners[:, 2:] - corners[:, :2])
        elif boxed:
            spec.anchors = YOLO_SIZES
        if options.use_text:
            spec.text = self.describe_text()
        if pictured and options.detector == "regions":
            if (source := self.start_from) and inherited.proposer and source.options.proposer == options.proposer:
                spec.proposer, self._proposer_weights = inherited.proposer, source._proposer_weights
            spec.proposer = spec.proposer or describe_proposer(options.proposer)
        elif pictured and is_transformer(options.backbone):
            spec.vision = inherited.vision if self._inherits_backbone() else describe_dinov2(options.backbone)
        return spec

    def annotated(self, records: Sequence[Post]) -> list[Post]:
        """Boxes count only where their picture is there to look at."""
        tags, boxes = self.spec.tags, self.spec.finds_boxes
        seen = [post if post.picture_source is not None else replace(post, boxes=None) for post in records]
        return [post for post in seen if (tags and post.targets is not None) or (boxes and post.boxes is not None)]

    @property
    def annotation(self) -> str:
        return " or ".join(["targets"] * self.spec.tags + ["boxes in a picture"] * self.spec.finds_boxes)

    def check_split(self, records: list[Post], split: str) -> list[Post]:
        if self.proposer:
            self.proposer.device = choose_device()
            pictured = [post for post in records if post.image]
            for post in track(pictured, f"Reading the {split} pictures", len(pictured)):
                self.proposer(post)
        return records

    def side_networks(self) -> dict[str, nn.Module]:
        return {_PROPOSER_WEIGHTS: self.proposer.network} if self.proposer else {}

    def build(self, pretrained: bool) -> MSTINetwork:
        options, encoder, backbone = self.options, None, None
        text_is_new = vision_is_new = pretrained
        if self.start_from is not None and options.pretrained:
            text_is_new, vision_is_new = self.start_from.spec.text is None, not self._inherits_backbone()
        if self.spec.text:
            encoder = self.build_text_network(text_is_new)
        if self.spec.proposer:
            assert encoder is not None  # the options see to that
            return RegionNetwork(options, encoder, self.spec)
        if "image" in self.spec.modalities:
            backbone = self._backbone(vision_is_new and options.pretrained_backbone)
        return MSTINetwork(options, encoder, backbone, self.spec)

    def _backbone(self, pretrained: bool) -> Backbone:
        name, size, vision = self.options.backbone, self.options.image_size, self.spec.vision
        backbone = DINOv2(vision, name if pretrained else None) if vision else TimmBackbone(name, pretrained, size)
        return backbone.freeze() if self.options.freeze_backbone else backbone

    def _inherits_backbone(self) -> bool:
        if (source := self.start_from) is None:
            return False
        return source.network.backbone is not None and source.options.backbone == self.options.backbone

    def learning_rates(self) -> list[tuple[nn.Module | None, float]]:
        options, network, rates = self.options, self.network, super().learning_rates()
        if options.pretrained and options.pretrained_backbone:
            rates.append((network.backbone, options.backbone_lr or options.pretrained_lr))
        if network.mce and options.mce_lr:
            rates += [(network.project, options.mce_lr), (network.mce, options.mce_lr)]
        return rates

    def stale_weights(self, source: Self) -> tuple[str, ...]:
        stale = []
        if self.spec.anchors != source.spec.anchors or self.options.assignment != source.options.assignment:
            stale.append("detector.head.")
        if not self._inherits_backbone():
            stale.append("backbone.")
        return tuple(stale)
