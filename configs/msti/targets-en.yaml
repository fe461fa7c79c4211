# The starter targets-en. Its card says how to prepare the data.
extends: regions
checkpoint_minutes: null
model:
  lora_rank: 16
data:
  root:
    data/targets-en/msti: 1
    data/targets-en/written: 0.5
    data/targets-en/more-plus: 1
