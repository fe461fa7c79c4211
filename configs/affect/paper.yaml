# RoBERTa base over the whole dialogue. The MOSES paper states no further settings, so these are usual ones.
patience: 3
model:
  text_encoder: FacebookAI/roberta-base
  max_tokens: 512
  pretrained_lr: 2.0e-5
data:
  batch_size: 16
trainer:
  max_epochs: 10
