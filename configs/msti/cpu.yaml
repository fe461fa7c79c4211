# RoBERTa base and ResNet-18 at 320 px, for a machine without a GPU.
model:
  text_encoder: FacebookAI/roberta-base
  architecture: {attention_probs_dropout_prob: 0.0}  # drawing these masks is slow on a CPU
  backbone: resnet18.a1_in1k
  image_size: 320
  skip_connections: true
data:
  batch_size: 16
  eval_batch_size: 16
trainer:
  max_epochs: 8
