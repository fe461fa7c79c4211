# The settings behind the MOSES paper's scores. Needs audio, video and a GPU.
patience: 5
model:
  backbone: facebook/bart-base
  require: [pronunciation, audio, video]
  features:
    descriptor: egemaps  # add --model.features.synthesiser gtts for the paper's voice, which sends words to Google
    video_encoder: resnext101_32x8d.tv_in1k
  fusion: spotlight
  fusion_layer: 4
  modality_width: null
  modality_layers: 4
  max_source_tokens: 480
  max_target_tokens: 50
  beams: 5
  no_repeat_ngram: 3
  lr: 5.0e-5
  pretrained_lr: 5.0e-5  # the authors' code states 5e-6, but applies 5e-5 to every weight
  weight_decay: 1.0e-4
  warmup: 0.0
  schedule: constant
data:
  batch_size: 4
trainer:
  max_epochs: 60
