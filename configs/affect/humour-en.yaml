# An adapter for humour alone. The starter of this name learns it beside two other tasks, by starter_data/joint.py.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/roberta-base
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: humour
  freeze_text: 0.25
  lora_rank: 8
  lora_lr: 4.0e-4
  probe: 1200
  lr: 1.0e-4
  dropout: 0.0
  max_tokens: 128
  context_turns: 2
data:
  root: {data/starters/affect/jokes: 1}
  batch_size: 16
trainer:
  max_epochs: 1
