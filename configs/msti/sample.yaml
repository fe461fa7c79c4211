# A short run with small networks, for the bundled sample.
extends: cpu
model:
  text_encoder: distilbert/distilroberta-base
  freeze_text: 0.5
  freeze_backbone: true
  image_size: 224
  width: 64
  lstm_layers: 0
  neck_width: 16
  lr: 2.0e-3
  mce_lr: 2.0e-4
  pretrained_lr: 1.0e-4
data:
  batch_size: 8
trainer:
  max_epochs: 5
  check_val_every_n_epoch: 5
