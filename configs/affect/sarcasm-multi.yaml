# The starter sarcasm-multi. Its card says how to prepare the data.
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/xlm-roberta-base
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  task: sarcasm
  freeze_text: 0.17
  lora_rank: 16
  lora_lr: 3.0e-4  # at 7e-4, after a probe, it diverges
  warmup: 0.04
  lr: 1.0e-4
  dropout: 0.0
  max_tokens: 128
  context_turns: 1
data:
  root:
    data/starters/multilingual/irosva-es: 1
    data/starters/multilingual/arsarcasm-ar: 1
    data/starters/multilingual/tweets-hi: 0.4
    data/starters/multilingual/multipico-ar: 1
    data/starters/multilingual/multipico-de: 1
    data/starters/multilingual/multipico-es: 1
    data/starters/multilingual/multipico-fr: 1
    data/starters/multilingual/multipico-hi: 1
    data/starters/multilingual/multipico-it: 1
    data/starters/multilingual/multipico-nl: 1
    data/starters/multilingual/multipico-pt: 1
    data/starters/multilingual/written-ar: 1
    data/starters/multilingual/written-de: 1
    data/starters/multilingual/written-es: 1
    data/starters/multilingual/written-fr: 1
    data/starters/multilingual/written-hi: 1
    data/starters/multilingual/written-it: 1
    data/starters/multilingual/written-nl: 1
    data/starters/multilingual/written-pt: 1
    data/starters/sarcasm/multipico: 1
    data/starters/sarcasm/agreed-reddit: 0.35
    data/starters/sarcasm/agreed-sarc: 0.3
    data/starters/sarcasm/agreed-isarcasm: 0.3
    data/starters/sarcasm/contrasts-customers: 0.5
    data/starters/sarcasm/contrasts-forums: 0.3
    data/starters/sarcasm/contrasts-passages: 0.4
    data/starters/sarcasm/contrasts-tweets: 0.3
    data/starters/sarcasm/cleared: 0.08
  batch_size: 32
  batch_tokens: 1600
trainer:
  max_epochs: 2
  limit_val_batches: 0  # calibrate.py reads the validation records, on the engine
