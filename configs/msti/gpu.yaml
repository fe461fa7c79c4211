# The `cpu` recipe with larger pictures, a deeper backbone and more epochs.
extends: cpu
model:
  backbone: resnet50.a1_in1k
  image_size: 512
  neck_width: 64
data:
  num_workers: 4
trainer:
  max_epochs: 20
