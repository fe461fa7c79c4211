"""MSTI as a LightningModule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import torch
from torch import nn

from sarcasm_suite._hub import check_timm_name
from sarcasm_suite._notices import log
from sarcasm_suite.data.datamodules import PostDataModule, RecordDataModule
from sarcasm_suite.data.pictures import picture_size
from sarcasm_suite.data.records import Post
from sarcasm_suite.errors import MissingModality, SarcasmError, require_dropout, require_positive
from sarcasm_suite.metrics import BoxScores, RecordMetric, Scores, TargetScores
from sarcasm_suite.msti.anchors import YOLO_SIZES, GoldBoxes, fit_sizes
from sarcasm_suite.msti.backbones import Backbone, DINOv2, TimmBackbone, describe_dinov2, is_transformer
from sarcasm_suite.msti.batches import PostBatch, PostCollator, box_shares
from sarcasm_suite.msti.findings import Finding, best_bias, best_threshold, find_targets
from sarcasm_suite.msti.network import MSTINetwork
from sarcasm_suite.training import pretrained as transformer
from sarcasm_suite.training.module import TaskModule

if TYPE_CHECKING:
    from sarcasm_suite.msti.predictor import Identifier

_LOWEST_SCORE, _MOST_BOXES = 0.001, 30  # what is kept for AP


class MSTI(TaskModule):
    """Marks what a post mocks: words in its text, and boxes in its picture.

    Example:
        >>> model = ss.MSTI()
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.PostDataModule("data/msti"))
        >>> model.predictor().identify("Lovely, another on-time train", image="platform.jpg")
    """

    KIND = "msti"
    DATA = PostDataModule
    network: MSTINetwork

    def __init__(
        self,
        text_encoder: str = "FacebookAI/roberta-base",
        backbone: str = "resnet18.a1_in1k",
        *,
        pretrained: bool = True,
        pretrained_backbone: bool = True,
        freeze_backbone: bool = False,
        freeze_text: float = 0.0,
        lora_rank: int = 0,
        architecture: dict[str, Any] | None = None,
        use_text: bool = True,
        use_image: bool = True,
        require_image: bool = False,
        image_size: int = 320,
        max_tokens: int = 256,
        width: int | None = 256,
        heads: int | None = None,
        mce_layers: int = 1,
        tagger: Literal["crf", "linear"] = "crf",
        lstm_hidden: int = 128,
        lstm_layers: int = 2,
        dropout: float = 0.1,
        feature_dropout: float = 0.0,
        neck_width: int = 32,
        skip_connections: bool = True,
        anchors: Literal["yolo", "fitted"] = "fitted",
        assignment: Literal["best", "near"] = "near",
        box_loss: Literal["mse", "ciou"] = "ciou",
        text_loss_weight: float = 1.0,
        box_loss_weight: float = 1.0,
        augment: bool = True,
        target_bias: float | None = None,
        box_threshold: float | None = None,
        nms_iou: float = 0.4,
        box_voting: bool = True,
        lr: float = 1e-3,
        mce_lr: float | None = None,
        pretrained_lr: float = 4e-5,
        backbone_lr: float | None = 2e-4,
        lora_lr: float = 5e-4,
        weight_decay: float = 0.01,
        warmup: float = 0.08,
        schedule: Literal["linear", "constant"] = "linear",
        spec: dict[str, Any] | None = None,
    ) -> None:
        """The network is built in ``setup()``, for the pictures and annotations that the data has.

        Args:
            text_encoder: A transformers encoder: a name on the Hugging Face hub, or a folder.
            backbone: A timm model with feature maps at strides 8, 16 and 32, or a DINOv2: a hub name or a folder.
            pretrained: Start from pretrained weights. Otherwise the encoder and the backbone start at random.
            pretrained_backbone: false starts the backbone alone at random.
            freeze_backbone: Don't train the backbone. Without augment, it then runs once for each picture.
            freeze_text: The share of the text encoder's layers, from the embeddings up, that isn't trained.
            lora_rank: Above 0, the layers that aren't frozen learn LoRA adapters of this rank, not their own weights.
            architecture: Changes to the text encoder's config, as in {hidden_dropout_prob: 0.2}.
            use_text: false gives plain YOLOv4.
            use_image: false gives a text-only tagger.
            require_image: Fail if the data has no pictures, instead of training the text side alone.
            image_size: The side to which pictures are scaled: a multiple of 32, from 224 up.
            max_tokens: The encoder's window. A longer text is encoded in several, and tagged whole.
            width: The width of the cross-modality encoder. null keeps the text encoder's, as in the paper.
            heads: Its attention heads. By default, one for every 64 of width.
            mce_layers: Its layers. 0 is for text alone.
            tagger: A BiLSTM-CRF, or a softmax for each word.
            lstm_hidden: The BiLSTM's size in each direction.
            lstm_layers: Its layers. 0 leaves the CRF alone.
            dropout: Dropout in the cross-modality encoder and the tagger.
            feature_dropout: The share of the backbone's channels that is dropped in training.
            neck_width: The channels of the neck's finest scale. YOLOv4 has 128.
            skip_connections: Also pass the backbone's features to the neck. In the paper it gets only the 5 × 5 tokens.
            anchors: YOLOv4's, scaled to the image size, or nine fitted to the training boxes.
            assignment: A box trains its best anchor, as in the paper, or all that are near in place and size.
            box_loss: The paper's mean squared error on offsets, or complete IoU.
            text_loss_weight: The tagger's weight in the loss. 0 builds no tagger.
            box_loss_weight: The detector's weight in the loss. 0 builds no detector.
            augment: Move, scale and recolour the training pictures.
            target_bias: Higher values mark more words. null chooses it on validation data.
            box_threshold: The lowest score of a box that is shown. null chooses it on validation data.
            nms_iou: Of boxes that overlap more than this, only the best is kept.
            box_voting: Before that, boxes that agree are averaged and their scores added up.
            lr: The learning rate of new weights.
            mce_lr: The learning rate of the cross-modality encoder. null uses lr.
            pretrained_lr: The learning rate of the text encoder.
            backbone_lr: The learning rate of a pretrained backbone. null uses pretrained_lr.
            lora_lr: The learning rate of the adapters.
            weight_decay: AdamW's weight decay.
            warmup: The share of steps over which the learning rate rises.
            schedule: After the warm-up, the rate falls to zero or stays.
            spec: What a trained model learned of its data. Filled in by setup().
        """
        super().__init__(**{name: value for name, value in locals().items() if name not in ("self", "__class__")})
        require_positive(width=width, heads=heads, neck_width=neck_width, lstm_hidden=lstm_hidden)
        require_positive(mce_lr=mce_lr, backbone_lr=backbone_lr)
        if image_size < 224 or image_size % 32:
            raise SarcasmError(f"image_size must be a multiple of 32 from 224 up, not {image_size}.")
        if max_tokens < 8:
            raise SarcasmError(f"max_tokens must be at least 8, not {max_tokens}.")
        require_dropout(dropout=dropout, feature_dropout=feature_dropout)
        if use_text and use_image and not mce_layers:
            raise SarcasmError("Text and pictures meet in the MCE, so mce_layers=0 needs use_image=false.")
        if use_image and not is_transformer(backbone):
            check_timm_name(backbone)
        if self.spec:
            self.network = self._build(pretrained=False)

    def collator(self, training: bool = False) -> PostCollator:
        options, has_text = self.options, "text" in self.spec
        return PostCollator(
            self.tokenizer if has_text else None,
            transformer.window(self.spec["text"], options.max_tokens) if has_text else 0,
            options.image_size if "image" in self.spec["modalities"] else None,
            training,
            options.augment,
        )

    def loss(self, batch: PostBatch) -> torch.Tensor:
        network, gold = self.network, batch.gold
        emissions, raw, _ = network(batch)
        assert gold is not None
        terms = []
        with torch.autocast(self.device.type, enabled=False):
            if network.tagger is not None and batch.text is not None and (rows := gold.has_tags).any():
                loss = network.tagger.loss(emissions[rows], gold.tags[rows], batch.text.word_mask[rows])
                terms.append(self.options.text_loss_weight * loss * rows.sum())
            if network.anchors is not None and (rows := gold.has_boxes).any():
                loss = network.anchors.loss(raw[rows], GoldBoxes(gold.boxes.corners[rows], gold.boxes.mask[rows]))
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
        if self.network.anchors is not None:
            with torch.autocast(self.device.type, enabled=False):
                found = self.network.anchors.detect(
                    raw, _LOWEST_SCORE, self.options.nms_iou, _MOST_BOXES, self.options.box_voting
                )
            for row, boxes, (width, height) in zip(rows, found, batch.pictures.sizes.tolist(), strict=True):
                findings[row] = findings[row]._replace(
                    boxes=boxes.cpu() * torch.tensor([width, height, width, height, 1])
                )
        for row in rows if looks is not None else ():
            maps = looks.text_to_image[row].cpu(), looks.image_to_text[row, : lengths[row]].cpu()
            findings[row] = findings[row]._replace(attention=maps)
        return findings

    def annotate(self, records: Sequence[Post], outputs: Sequence[Finding]) -> list[Post]:
        """Has every box down to a low score, as AP needs. The predictor keeps those worth showing."""
        tagger, bias = self.network.tagger, self.options.target_bias
        targets: Sequence[Any] = [None] * len(records)
        if tagger is not None:
            targets = find_targets(tagger, records, outputs, float(self.network.target_bias) if bias is None else bias)
        return [
            replace(post, targets=spans, boxes=found.as_boxes(), extra=post.extra | found.as_attention(post.text))
            for post, spans, found in zip((record.unannotated() for record in records), targets, outputs, strict=True)
        ]

    def metrics(self, gold: Sequence[Post]) -> list[RecordMetric]:
        chosen = ((TargetScores, self.network.tagger), (BoxScores, self.network.anchors))
        return [metric(sync_on_compute=False) for metric, head in chosen if head is not None]

    def headline(self, scores: Scores) -> float:
        defined = [scores[name] for name in ("f1", "ap50") if scores.get(name) is not None]
        return sum(defined) / len(defined) if defined else scores.get("exact_match", 0.0)

    def predictor(self, **options: Any) -> "Identifier":
        from sarcasm_suite.msti.predictor import Identifier

        return Identifier(self, **options)

    def on_train_start(self) -> None:
        if self.network.backbone is not None:
            self.network.backbone.remember(not self.options.augment)

    def on_train_end(self) -> None:
        if self.network.backbone is not None:
            self.network.backbone.remember(False)

    def _calibrate(self, records: Sequence[Post], outputs: Sequence[Finding]) -> None:
        if self.network.tagger is not None and self.options.target_bias is None:
            self.network.target_bias.fill_(best_bias(self.network.tagger, records, outputs))
        if self.network.anchors is not None and self.options.box_threshold is None:
            self.network.box_threshold.fill_(best_threshold(records, outputs))

    def _inspect(self, data: RecordDataModule) -> dict[str, Any]:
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
        inherited = self.start_from.spec if self.start_from else {}
        spec = {"modalities": {"image": {"posts": len(pictured)}} if pictured else {}, "tags": tags, "anchors": None}
        if boxed and options.anchors == "fitted":
            corners = torch.cat([box_shares(post, picture_size(post.picture_source)) for post in boxed])
            spec["anchors"] = inherited.get("anchors") or fit_sizes(corners[:, 2:] - corners[:, :2])
        elif boxed:
            spec["anchors"] = YOLO_SIZES
        if options.use_text:
            spec["text"] = self._describe_text()
        if pictured and is_transformer(options.backbone):
            spec["vision"] = inherited["vision"] if self._inherits_backbone() else describe_dinov2(options.backbone)
        return spec

    def _annotated(self, records: Sequence[Post]) -> list[Post]:
        """Boxes count only where their picture is there to look at."""
        tags, boxes = self.spec["tags"], self.spec["anchors"] is not None
        seen = [post if post.picture_source is not None else replace(post, boxes=None) for post in records]
        return [post for post in seen if (tags and post.targets is not None) or (boxes and post.boxes is not None)]

    def _annotation(self) -> str:
        return " or ".join(["targets"] * self.spec["tags"] + ["boxes in a picture"] * bool(self.spec["anchors"]))

    def _build(self, pretrained: bool) -> MSTINetwork:
        options, encoder, backbone = self.options, None, None
        text_is_new = vision_is_new = pretrained
        if self.start_from is not None and options.pretrained:
            text_is_new, vision_is_new = "text" not in self.start_from.spec, not self._inherits_backbone()
        if "text" in self.spec:
            encoder = self._tuned(transformer.build_encoder(self.spec["text"], self._text_weights(text_is_new)))
        if "image" in self.spec["modalities"]:
            backbone = self._backbone(vision_is_new and options.pretrained_backbone)
        return MSTINetwork(options, encoder, backbone, self.spec["tags"], self.spec["anchors"])

    def _backbone(self, pretrained: bool) -> Backbone:
        name, vision = self.options.backbone, self.spec.get("vision")
        backbone = DINOv2(vision, name if pretrained else None) if vision else TimmBackbone(name, pretrained)
        return backbone.freeze() if self.options.freeze_backbone else backbone

    def _inherits_backbone(self) -> bool:
        if (source := self.start_from) is None:
            return False
        return "image" in source.spec["modalities"] and source.options.backbone == self.options.backbone

    def _rates(self) -> list[tuple[nn.Module | None, float]]:
        own = [self.network.project, self.network.mce] if self.network.mce and self.options.mce_lr else []
        return [*super()._rates(), *((part, self.options.mce_lr) for part in own)]

    def _pretrained_rates(self) -> list[tuple[nn.Module | None, float]]:
        options = self.options
        backbone = self.network.backbone if options.pretrained_backbone else None
        return [(self.network.encoder, options.pretrained_lr), (backbone, options.backbone_lr or options.pretrained_lr)]

    def _stale(self, source: Self) -> tuple[str, ...]:
        same = self.spec["anchors"] == source.spec["anchors"] and self.options.assignment == source.options.assignment
        return ("head.",) * (not same) + ("backbone.",) * (not self._inherits_backbone())
