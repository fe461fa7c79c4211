# A short run of sarcasm-en on the plain pairs alone.
seed: 1
data:
  root:
    data/starters/sarcasm/pairs: 0.3
  batch_size: 16
trainer:
  max_epochs: 1
