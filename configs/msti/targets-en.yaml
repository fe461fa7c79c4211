# The starter targets-en. Its card says how to prepare the data.
extends: regions
checkpoint_minutes: null
model:
  lora_rank: 16
data:
  root:
    data/starters/targets/msti: 1
    data/starters/targets/written: 0.5
    data/starters/targets/more-plus: 1
