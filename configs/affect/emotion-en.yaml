# An adapter for emotion alone. On MELD, it is the model that starter_data/joint.py starts from.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/roberta-base
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: emotion
  freeze_text: 0.25
  lora_rank: 8
  lora_lr: 4.0e-4
  probe: 1200
  lr: 1.0e-4
  dropout: 0.0
  max_tokens: 128
  context_turns: 2
data:
  root: {data/starters/affect/meld: 1}
  batch_size: 16
trainer:
  max_epochs: 2
