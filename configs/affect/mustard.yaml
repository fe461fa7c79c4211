# For a few hundred dialogues: the output layer is fitted first, and only the upper layers train.
extends: cpu
checkpoint_minutes: null
model:
  freeze_text: 0.67
  probe: 1000
  lr: 1.0e-4
  max_tokens: 96
trainer:
  max_epochs: 2
