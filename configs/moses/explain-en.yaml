# The starter explain-en. Its card says how to prepare the data.
checkpoint_minutes: null
model:
  backbone: facebook/bart-large-cnn
  architecture: {dropout: 0.0, attention_dropout: 0.0, activation_dropout: 0.0}
  modalities: []
  lora_rank: 8
  lora_lr: 6.0e-4
  max_source_tokens: 160
  max_target_tokens: 48
  beams: 4
data:
  root:
    data/starters/explanations/real: 0.9
    data/starters/explanations/pairs: 1
    data/starters/explanations/explained: 0.3
    data/starters/explanations/written: 0.25
    data/starters/explanations/more: 0.15
  batch_size: 16
trainer:
  max_epochs: 1
