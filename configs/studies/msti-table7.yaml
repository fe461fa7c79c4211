# The authors have withdrawn their AP figures, so none is given here.
title: Table 7 of the MSTI paper
kind: msti
base: [paper-large]
seeds: [0, 1, 2]
scores: [exact_match, f1, ap, ap50, ap75]
rows:
  - name: whole model
    config: {model: {require_image: true}}
    published: {exact_match: 37.2, f1: 47.9}
  - name: no text
    config: {model: {use_text: false, require_image: true}}
  - name: no image
    config: {model: {use_image: false}}
    published: {exact_match: 33.1, f1: 42.8}
  - name: no text loss
    config: {model: {text_loss_weight: 0.0, require_image: true}}
  - name: no box loss
    config: {model: {box_loss_weight: 0.0, require_image: true}}
    published: {exact_match: 34.6, f1: 43.9}
