# The `cpu` recipe with adapters in place of full fine-tuning: quicker, in less memory, and a small model.
extends: cpu
model:
  lora_rank: 8
  freeze_text: 0.33
  architecture: {dropout: 0.0, attention_dropout: 0.0, activation_dropout: 0.0}
