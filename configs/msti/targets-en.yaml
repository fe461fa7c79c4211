# The starter targets-en. Its card says how to prepare the data.
extends: text-best
checkpoint_minutes: null
model:
  lora_rank: 16
  lora_lr: 5.0e-4
data:
  root:
    data/targets-en/msti: 1
    data/targets-en/written: 0.5
trainer:
  max_epochs: 4
