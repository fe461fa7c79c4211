# The MSTI paper's best row. The cross-modality encoder gets 16 heads, since 12 don't divide 1024.
extends: paper
model:
  text_encoder: google-bert/bert-large-uncased
