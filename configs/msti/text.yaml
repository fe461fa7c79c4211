# Targets in the text alone, for data without pictures.
extends: cpu
model:
  use_image: false
trainer:
  max_epochs: 3
