# For WITS split by episode, where reciting the training set earns nothing.
extends: best
model:
  max_source_tokens: 96
