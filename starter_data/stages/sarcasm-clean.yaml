# The last run of sarcasm-en, on model-written contrasts and on real texts whose labels a model agrees with.
seed: 2
model:
  lora_lr: 4.0e-4
data:
  root:
    data/starters/sarcasm/contrasts-customers: 0.55
    data/starters/sarcasm/contrasts-forums: 0.55
    data/starters/sarcasm/contrasts-home: 0.55
    data/starters/sarcasm/contrasts-passages: 0.55
    data/starters/sarcasm/contrasts-situations: 0.55
    data/starters/sarcasm/contrasts-tweets: 0.55
    data/starters/sarcasm/contrasts-work: 0.55
    data/starters/sarcasm/agreed-isarcasm: 0.7
    data/starters/sarcasm/agreed-reddit: 0.6
    data/starters/sarcasm/agreed-sarc: 0.4
    data/starters/sarcasm/agreed-twitter: 0.3
    data/starters/sarcasm/pairs: 0.2
    data/starters/sarcasm/found: 0.7
    data/starters/sarcasm/cleared: 0.12
    data/starters/sarcasm/rephrased: 0.4
    data/starters/sarcasm/rephrasings: 0.15
    data/starters/sarcasm/passages: 0.6
    data/starters/sarcasm/csc: 1
    data/starters/sarcasm/multipico: 1
    data/starters/sarcasm/written: 0.04
trainer:
  max_epochs: 1
  limit_val_batches: 0
