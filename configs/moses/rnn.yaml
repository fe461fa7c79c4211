# The MOSES paper's RNN baseline: an LSTM with attention, on BART's tokens.
patience: 3
model:
  generator: rnn
  modalities: []
  require: []
  max_source_tokens: 128
  lr: 3.0e-3
trainer:
  max_epochs: 12
  check_val_every_n_epoch: 2
