# Section 4.2 of the MSTI paper. Needs pictures and a GPU.
model:
  text_encoder: google-bert/bert-base-uncased
  backbone: cspdarknet53.ra_in1k
  require_image: true
  image_size: 608
  width: null
  mce_layers: 1
  lstm_hidden: 768
  lstm_layers: 2
  dropout: 0.5
  neck_width: 128
  skip_connections: false
  film: false
  anchors: yolo
  assignment: best
  box_loss: mse
  augment: false
  target_bias: 0.0
  box_threshold: 0.5
  nms_iou: 0.4
  box_voting: false
  lr: 1.0e-4
  pretrained_lr: 1.0e-5
  backbone_lr: null
  weight_decay: 0.0
  warmup: 0.0
  schedule: constant
data:
  batch_size: 8
  eval_batch_size: 8
trainer:
  max_epochs: 60
