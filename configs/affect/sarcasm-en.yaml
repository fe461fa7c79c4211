# The starter sarcasm-en. Its card says how to prepare the data.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/roberta-large
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: sarcasm
  freeze_text: 0.33
  lora_rank: 8
  lora_lr: 5.0e-4
  warmup: 0.04
  probe: 1200
  lr: 5.0e-5
  dropout: 0.0
  max_tokens: 128
  context_turns: 1
data:
  root:
    data/starters/sarcasm/pairs: 1
    data/starters/sarcasm/found: 0.5
    data/starters/sarcasm/cleared: 0.1
    data/starters/sarcasm/isarcasm: 0.25
    data/starters/sarcasm/rephrased: 0.15
    data/starters/sarcasm/reddit: 0.18
    data/starters/sarcasm/sarc: 0.15
    data/starters/sarcasm/rephrasings: 0.12
    data/starters/sarcasm/passages: 0.35
    data/starters/sarcasm/csc: 0.6
    data/starters/sarcasm/multipico: 0.4
    data/starters/sarcasm/written: 0.12
    data/starters/sarcasm/sign: 0.05
    data/starters/sarcasm/everyday: 1
  batch_size: 32
  batch_tokens: 1600
trainer:
  max_epochs: 2
