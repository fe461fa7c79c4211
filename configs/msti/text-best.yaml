# The best recipe found for targets in the text alone: a CRF straight on RoBERTa.
extends: text
model:
  width: null
  mce_layers: 0
  lstm_layers: 0
  pretrained_lr: 6.0e-5
  freeze_text: 0.25
