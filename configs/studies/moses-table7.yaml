# The paper's data sets for these tasks are not published, so its figures come from other data than yours.
title: Table 7 of the MOSES paper
kind: affect
base: [paper]
seeds: [0, 1, 2]
scores: [precision, recall, f1, accuracy]
inputs:
  sarcasm: a data set with sarcasm labels
  humour: a data set with humour labels
  emotion: a data set with emotion labels
  maf: a trained MAF run
  moses: a trained MOSES run
rows:
  - name: sarcasm, no explanations
    config: {data: {root: $sarcasm}, model: {task: sarcasm, explanations: none}}
    published: {precision: 57, recall: 68, f1: 62, accuracy: 57}
  - name: sarcasm, MAF in training
    config: {explainer: $maf, data: {root: $sarcasm}, model: {task: sarcasm, explanations: train}}
    published: {precision: 58, recall: 73, f1: 65, accuracy: 60}
  - name: sarcasm, MAF in both
    config: {explainer: $maf, data: {root: $sarcasm}, model: {task: sarcasm, explanations: both}}
    published: {precision: 66, recall: 77, f1: 71, accuracy: 68}
  - name: sarcasm, MOSES in training
    config: {explainer: $moses, data: {root: $sarcasm}, model: {task: sarcasm, explanations: train}}
    published: {precision: 65, recall: 71, f1: 68, accuracy: 66}
  - name: sarcasm, MOSES in both
    config: {explainer: $moses, data: {root: $sarcasm}, model: {task: sarcasm, explanations: both}}
    published: {precision: 70, recall: 83, f1: 76, accuracy: 73}
  - name: humour, no explanations
    config: {data: {root: $humour}, model: {task: humour, explanations: none}}
    published: {precision: 69, recall: 78, f1: 73, accuracy: 87}
  - name: humour, MAF in training
    config: {explainer: $maf, data: {root: $humour}, model: {task: humour, explanations: train}}
    published: {precision: 57, recall: 87, f1: 69, accuracy: 81}
  - name: humour, MAF in both
    config: {explainer: $maf, data: {root: $humour}, model: {task: humour, explanations: both}}
    published: {precision: 73, recall: 71, f1: 72, accuracy: 87}
  - name: humour, MOSES in training
    config: {explainer: $moses, data: {root: $humour}, model: {task: humour, explanations: train}}
    published: {precision: 84, recall: 63, f1: 72, accuracy: 89}
  - name: humour, MOSES in both
    config: {explainer: $moses, data: {root: $humour}, model: {task: humour, explanations: both}}
    published: {precision: 72, recall: 77, f1: 75, accuracy: 88}
  - name: emotion, no explanations
    config: {data: {root: $emotion}, model: {task: emotion, explanations: none}}
    published: {precision: 80, recall: 78, f1: 78}
  - name: emotion, MAF in training
    config: {explainer: $maf, data: {root: $emotion}, model: {task: emotion, explanations: train}}
    published: {precision: 78, recall: 78, f1: 78}
  - name: emotion, MAF in both
    config: {explainer: $maf, data: {root: $emotion}, model: {task: emotion, explanations: both}}
    published: {precision: 78, recall: 81, f1: 79}
  - name: emotion, MOSES in training
    config: {explainer: $moses, data: {root: $emotion}, model: {task: emotion, explanations: train}}
    published: {precision: 79, recall: 78, f1: 78}
  - name: emotion, MOSES in both
    config: {explainer: $moses, data: {root: $emotion}, model: {task: emotion, explanations: both}}
    published: {precision: 81, recall: 80, f1: 80}
