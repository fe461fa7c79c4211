# The starter explain-large. Its card says how to prepare the data.
checkpoint_minutes: null  # a checkpoint would hold the whole base
model:
  backbone: HuggingFaceTB/SmolLM3-3B
  modalities: []
  lora_rank: 6
  lora_lr: 5.0e-4
  warmup: 0.04
  max_source_tokens: 160
  max_target_tokens: 40
  beams: 1
  no_repeat_ngram: 0
data:
  root:
    data/starters/explanations/real: 0.17
    data/starters/explanations/pairs: 0.2
    data/starters/explanations/explained: 0.2
    data/starters/explanations/written: 0.14
  batch_size: 8
  batch_tokens: 448
trainer:
  max_epochs: 1
