# The `paper` recipe with shorter inputs.
extends: paper
model:
  max_tokens: 256
