# The clips' protocol keeps the published folds, less the dialogues that have no clip.
title: MUStARD (weighted F1, the mean over folds)
kind: affect
base: [mustard]
scores: [weighted_f1, auc]
inputs: {data: The MUStARD folder}
protocols:
  five folds: {data: $data, folds: published, group_by: null, stratify: sarcasm}
  speaker-independent: {data: $data, hold_out: [show=FRIENDS], group_by: null, stratify: sarcasm}
  with clips: {data: $data, folds: published, group_by: null, stratify: sarcasm, only: video}
rows:
  - {name: speaker and show, baseline: speaker-group}
  - {name: TF-IDF, baseline: tfidf}
  - {name: text}
  - {name: text and audio, protocols: [with clips], config: {model: {require: [audio]}}}
  - {name: text and video, protocols: [with clips], config: {model: {require: [video]}}}
  - {name: "text, audio and video", protocols: [with clips], config: {model: {require: [audio, video]}}}
