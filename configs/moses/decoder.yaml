# SmolLM3-3B with an adapter, on the last few turns of WITS. It reads text alone, and needs 16 GB of memory in int8.
extends: explain-large
model:
  lora_rank: 16
  freeze_text: 0.33
  max_source_tokens: 96
data:
  root: null
