"""What the three models share: their Lightning base, pretrained parts, callbacks and the model folder."""
