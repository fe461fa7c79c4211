# The `cpu` recipe with adapters, as the starters on RoBERTa base are trained.
extends: cpu
model:
  lora_rank: 8
  lora_lr: 4.0e-4
  freeze_text: 0.25
  architecture: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  probe: 1200
  lr: 1.0e-4
  dropout: 0.0
