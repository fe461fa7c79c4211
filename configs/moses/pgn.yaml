# The MOSES paper's pointer-generator baseline.
extends: rnn
model:
  generator: pgn
