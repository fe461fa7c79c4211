# The highest ROUGE-1 found for WITS as published: it writes the sample that agrees most with 23 others.
extends: cpu
model:
  max_source_tokens: 112
  consensus: 24
trainer:
  check_val_every_n_epoch: 4
