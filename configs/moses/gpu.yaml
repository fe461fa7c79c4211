# The `cpu` recipe with longer dialogues and more epochs.
extends: cpu
model:
  max_source_tokens: 480
  modality_layers: 4
trainer:
  max_epochs: 12
