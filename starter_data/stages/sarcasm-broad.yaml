# The first run of sarcasm-en, on mostly real text.
data:
  root:
    data/starters/sarcasm/pairs: 0.33
    data/starters/sarcasm/found: 0.66
    data/starters/sarcasm/cleared: 0.08
    data/starters/sarcasm/isarcasm: 0.33
    data/starters/sarcasm/rephrased: 0.2
    data/starters/sarcasm/reddit: 0.25
    data/starters/sarcasm/sarc: 0.25
    data/starters/sarcasm/rephrasings: 0.15
    data/starters/sarcasm/passages: 0.5
    data/starters/sarcasm/csc: 0.6
    data/starters/sarcasm/multipico: 0.6
    data/starters/sarcasm/written: 0.03
    data/starters/sarcasm/sign: 0.1
    data/starters/sarcasm/mmsd2: 0.1
    data/starters/sarcasm/twitter: 0.1
    data/starters/sarcasm/everyday: 1
  batch_size: 16
trainer:
  max_epochs: 3
