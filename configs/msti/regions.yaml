# A detector that can read. It needs the `ocr` extra.
extends: text-best
model:
  use_image: true
  detector: regions
  width: 256
  mce_layers: 1
  mce_lr: 2.0e-4
  feature_dropout: 0.2
trainer:
  max_epochs: 4
