# The starter targets-en. Its card says how to prepare the data.
extends: lora
checkpoint_minutes: null
data:
  root:
    data/targets-en/msti: 1
    data/targets-en/written: 0.5
