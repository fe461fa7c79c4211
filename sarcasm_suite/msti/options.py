"""MSTI's options, and what it learns of its data."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from sarcasm_suite._utils.hub import check_timm_name
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.core import Options, Spec, option
from sarcasm_suite.errors import SarcasmError, at_least, require_dropout, require_positive, require_share
from sarcasm_suite.msti.backbones import is_transformer


@dataclass(frozen=True)
class MSTIOptions(Options):
    """The arguments of ``ss.MSTI``. ``help()`` on that class says what each means."""

    text_encoder: str = option("FacebookAI/roberta-base", "A transformers encoder: a name on the hub, or a folder.")
    backbone: str = option("resnet18.a1_in1k", "A timm model with maps at strides 8, 16 and 32, or a DINOv2.")
    _: KW_ONLY
    detector: Literal["yolo", "regions", "faster-rcnn", "mask-rcnn"] = option("yolo", "regions can read a picture.")
    proposer: str = option("facebook/detr-resnet-50", "For regions, the DETR that finds objects.")
    ocr: bool = option(True, "For regions, read the picture's words.")
    single_stream: bool = option(False, "Regions go through the text encoder, as in the paper's section 4.3.")
    region_iou: float | None = option(None, "A region is a target above this IoU, or else not.", require_share)
    pretrained_backbone: bool = option(True, "false starts the backbone alone at random.")
    freeze_backbone: bool = option(False, "Don't train the backbone. Without augment, it runs once for each picture.")
    use_text: bool = option(True, "false gives plain YOLOv4.")
    use_image: bool = option(True, "false gives a text-only tagger.")
    require_image: bool = option(False, "Fail if the data has no pictures, instead of training the text side alone.")
    image_size: int = option(320, "The side to which pictures are scaled: a multiple of 32, from 224 up.")
    max_tokens: int = option(256, "The encoder's window. A longer text takes several.", at_least(8))
    width: int | None = option(256, "The MCE's width. null keeps the encoder's, as in the paper.", require_positive)
    heads: int | None = option(None, "Its attention heads. By default, one for every 64 of width.", require_positive)
    mce_layers: int = option(1, "Its layers. 0 is for text alone.")
    tagger: Literal["crf", "linear"] = option("crf", "A BiLSTM-CRF, or a softmax for each word.")
    lstm_hidden: int = option(128, "The BiLSTM's size in each direction.", require_positive)
    lstm_layers: int = option(2, "Its layers. 0 leaves the CRF alone.")
    dropout: float = option(0.1, "Dropout in the MCE and the tagger.", require_dropout)
    feature_dropout: float = option(0.0, "The share of the backbone's channels that is dropped.", require_dropout)
    neck_width: int = option(32, "The channels of the neck's finest scale. YOLOv4 has 128.", require_positive)
    skip_connections: bool = option(True, "Also pass the backbone's features to the neck, as the paper doesn't.")
    film: bool = option(True, "Let the text scale and shift each channel of what the detector sees (FiLM).")
    anchors: Literal["yolo", "fitted"] = option("fitted", "YOLOv4's, scaled, or nine fitted to the training boxes.")
    assignment: Literal["best", "near"] = option("near", "A box trains its best anchor, or all near in place and size.")
    box_loss: Literal["mse", "ciou"] = option("ciou", "The paper's mean squared error on offsets, or complete IoU.")
    text_loss_weight: float = option(1.0, "The tagger's weight in the loss. 0 builds no tagger.")
    box_loss_weight: float = option(1.0, "The detector's weight in the loss. 0 builds no detector.")
    augment: bool = option(True, "Move, scale and recolour the training pictures.")
    target_bias: float | None = option(None, "Higher values mark more words. null chooses it on validation data.")
    box_threshold: float | None = option(None, "The lowest score of a shown box. null chooses it on validation data.")
    nms_iou: float = option(0.4, "Of boxes that overlap more than this, only the best is kept.")
    box_voting: bool = option(True, "Before that, boxes that agree are averaged and their scores added up.")
    mce_lr: float | None = option(None, "The MCE's learning rate. null uses lr.", require_positive)
    backbone_lr: float | None = option(2e-4, "A pretrained backbone's. null uses pretrained_lr.", require_positive)
    lr: float = 1e-3
    pretrained_lr: float = 4e-5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.image_size < 224 or self.image_size % 32:
            raise SarcasmError(f"image_size must be a multiple of 32 from 224 up, not {self.image_size}.")
        if self.detector == "regions" and not self.use_text:
            raise SarcasmError("The regions detector reads with the text encoder, so it needs use_text.")
        if self.single_stream and (self.detector != "regions" or self.ocr or self.width or self.mce_layers):
            raise SarcasmError("single_stream needs detector=regions, ocr=false, width=null and mce_layers=0.")
        if self.use_text and self.use_image and not self.mce_layers and not self.single_stream:
            raise SarcasmError("Text and pictures meet in the MCE, so mce_layers=0 needs use_image=false.")
        if self.use_image and self.detector != "regions" and not is_transformer(str(self.backbone)):
            check_timm_name(self.backbone)


@dataclass(kw_only=True)
class MSTISpec(Spec):
    tags: bool  # whether there is a tagger
    boxes: bool = False  # whether there is a detector without anchors
    anchors: list[list[float]] | None = None  # their sizes, where there is a YOLO
    vision: JsonObject | None = None  # a DINOv2's config
    proposer: JsonObject | None = None  # a DETR's config
    revision: int = 1  # 2 standardises the MCE's inputs, uses all of M2N's tokens, and may have FiLM

    @property
    def finds_boxes(self) -> bool:
        return self.boxes or self.anchors is not None
