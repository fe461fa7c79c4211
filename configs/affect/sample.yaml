# A short run with a small encoder, for the bundled sample.
extends: cpu
model:
  text_encoder: distilbert/distilroberta-base
  freeze_text: 0.5
  pretrained_lr: 2.0e-4
  lr: 1.0e-3
  class_weights: true
trainer:
  max_epochs: 3
  check_val_every_n_epoch: 3
