# For a few hundred dialogues of a recurring cast: the encoder is frozen, and the output layer also knows who speaks.
extends: cpu
checkpoint_minutes: null
model:
  context_turns: 0
  speakers: true
  freeze_text: 1
  probe: 1000
  probe_penalty: 1.0
  max_tokens: 96
trainer:
  max_epochs: 2
  check_val_every_n_epoch: 2
