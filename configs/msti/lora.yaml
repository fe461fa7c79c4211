# Targets in the text alone, with adapters.
extends: text-best
model:
  lora_rank: 16
trainer:
  max_epochs: 4
