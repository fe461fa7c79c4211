# BART base with every modality that the data has, for a machine without a GPU.
model:
  backbone: facebook/bart-base
  architecture: {attention_dropout: 0.0, activation_dropout: 0.0}  # drawing these masks is slow on a CPU
  max_source_tokens: 160
  modality_layers: 2
  pretrained_lr: 1.5e-4
data:
  batch_size: 16
trainer:
  max_epochs: 4
