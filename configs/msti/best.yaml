# The best recipe found for tweets with pictures: RoBERTa base, and a frozen DINOv2 in place of the ResNet.
extends: cpu
model:
  use_image: true  # these four are the defaults, but --init would otherwise bring its own
  detector: yolo
  width: 256
  mce_layers: 1
  backbone: facebook/dinov2-small
  freeze_backbone: true
  augment: false
  image_size: 256
  lstm_layers: 0
  feature_dropout: 0.2
  lr: 2.0e-3
  mce_lr: 1.0e-4
  pretrained_lr: 6.0e-5
  freeze_text: 0.5
trainer:
  max_epochs: 6
  check_val_every_n_epoch: 2
