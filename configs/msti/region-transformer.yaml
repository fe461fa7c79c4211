# The Transformer over tokens and regions of the MSTI paper's section 4.3, without multimodal pretraining.
extends: text
model:
  use_image: true
  require_image: true
  detector: regions
  single_stream: true
  ocr: false
  width: null
  mce_layers: 0
  tagger: linear
  region_iou: 0.7
  nms_iou: 0.2
  freeze_text: 0.25
  pretrained_lr: 6.0e-5
