# The starter sarcasm-en. Its card says how to prepare the data.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/roberta-large
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: sarcasm
  freeze_text: 0.33
  lora_rank: 8
  lora_lr: 2.0e-4
  probe: 1200
  lr: 5.0e-5
  dropout: 0.0
  max_tokens: 128
  context_turns: 1
data:
  root:
    data/sarcasm-en/isarcasm: 1
    data/sarcasm-en/rephrased: 0.5
    data/sarcasm-en/reddit: 0.75
    data/sarcasm-en/twitter: 0.5
    data/sarcasm-en/csc: 1
    data/sarcasm-en/multipico: 1
    data/sarcasm-en/forums: 0.5
    data/sarcasm-en/mmsd2: 0.5
    data/sarcasm-en/flute: 0.5
    data/sarcasm-en/sign: 0.5
    data/sarcasm-en/mustard: 0.5
    data/sarcasm-en/written: 0.35
    data/sarcasm-en/tweeteval: 1  # has only a test split
  batch_size: 16
trainer:
  max_epochs: 2
