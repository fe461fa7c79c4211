# Writes WITS's English explanations of its Hinglish dialogues.
extends: cpu
model:
  explanation: english
  max_source_tokens: 96
  consensus: 0
trainer:
  max_epochs: 3
  check_val_every_n_epoch: 3
