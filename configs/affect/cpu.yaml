# RoBERTa base on short inputs, for a machine without a GPU.
model:
  text_encoder: FacebookAI/roberta-base
  architecture: {attention_probs_dropout_prob: 0.0}  # drawing these masks is slow on a CPU
  max_tokens: 128
  context_turns: 1
data:
  batch_size: 16
trainer:
  max_epochs: 2
