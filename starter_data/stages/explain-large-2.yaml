# The second run of explain-large, mostly on real text.
seed: 1
model:
  lora_lr: 3.0e-4
data:
  root:
    data/starters/explanations/real: 0.18
    data/starters/explanations/pairs: 0.08
    data/starters/explanations/explained: 0.12
    data/starters/explanations/written: 0.04
