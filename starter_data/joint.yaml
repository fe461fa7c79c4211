# sentiment-en, emotion-en and humour-en. Their cards say how to prepare the data.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/roberta-base
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: joint
  explanations: optional
  freeze_text: 0.25
  lora_rank: 8
  lora_lr: 6.0e-4
  lr: 6.0e-4
  warmup: 0.04
  dropout: 0.0
  max_tokens: 160
  context_turns: 1
data:
  root:
    data/starters/affect/goemotions: 0.5
    data/starters/affect/meld: 0.2
    data/starters/affect/jokes: 0.28
    data/starters/affect/tweets: 0.6
    data/starters/affect/everyday: 0.22
    data/starters/affect/pairs: 0.25
    data/starters/affect/real-explained: 0.2
    data/starters/affect/pairs-explained: 0.25
    data/starters/affect/reviews: 0.5
  batch_size: 16
trainer:
  max_epochs: 1
  limit_val_batches: 0  # each task is calibrated by calibrate.py, once the model is divided
