# A short run for the bundled sample.
extends: cpu
model:
  freeze_text: 0.5
  pretrained_lr: 3.0e-4
  modality_layers: 1
  modality_width: 64
  max_target_tokens: 32
data:
  batch_size: 8
trainer:
  max_epochs: 6
  check_val_every_n_epoch: 6
