# The best recipe found for Hinglish dialogues. Give --model.text_encoder the folder that continue_pretraining.py wrote.
extends: cpu
checkpoint_minutes: null
model:
  text_encoder: FacebookAI/xlm-roberta-base
  freeze_text: 0.25
  pretrained_lr: 4.0e-5
  context_turns: 0
  max_tokens: 96
  speakers: true
data:
  batch_size: 32
trainer:
  max_epochs: 3
