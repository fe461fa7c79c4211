# The third run of joint.py, mostly on spoken lines.
seed: 2
model:
  lora_lr: 4.0e-4
data:
  root:
    data/starters/affect/goemotions: 0.1
    data/starters/affect/meld: 1
    data/starters/affect/jokes: 0.04
    data/starters/affect/tweets: 0.25
    data/starters/affect/everyday: 0.05
    data/starters/affect/pairs: 0.04
    data/starters/affect/real-explained: 0.06
    data/starters/affect/pairs-explained: 0.06
    data/starters/affect/reviews: 0.2
  batch_size: 32
