# The second run of joint.py, with more of the emotions and of tweets.
seed: 1
data:
  root:
    data/starters/affect/goemotions: 0.7
    data/starters/affect/meld: 0.7
    data/starters/affect/jokes: 0.15
    data/starters/affect/tweets: 1
    data/starters/affect/everyday: 0.25
    data/starters/affect/pairs: 0.12
    data/starters/affect/real-explained: 0.2
    data/starters/affect/pairs-explained: 0.15
    data/starters/affect/reviews: 0.8
  batch_size: 32
