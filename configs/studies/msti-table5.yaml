# The authors have withdrawn their AP figures, so none is given here.
title: Table 5 of the MSTI paper (test split)
kind: msti
base: [paper]
seeds: [0, 1, 2]
scores: [exact_match, f1, ap, ap50, ap75]
rows:
  - name: Rule-based and statistical extractors (re-implementation)
    baseline: hybrid
    published: {exact_match: 13.6, f1: 19.3}
  - name: Socio-linguistic features (re-implementation)
    baseline: socio-linguistic
    published: {exact_match: 18.1, f1: 22.3}
  - name: BERT-Base
    config: {model: {use_image: false, tagger: linear, mce_layers: 0}}
    published: {exact_match: 28.6, f1: 39.4}
  - name: BERT-Large
    config: {model: {text_encoder: google-bert/bert-large-uncased, use_image: false, tagger: linear, mce_layers: 0}}
    published: {exact_match: 33.5, f1: 42.4}
  - name: YOLOv4
    config: {model: {use_text: false, require_image: true}}
  - name: Faster R-CNN (re-implementation)
    config: {model: {detector: faster-rcnn, backbone: resnet50.a1_in1k, use_text: false, require_image: true}}
  - name: Mask R-CNN (re-implementation)
    config: {model: {detector: mask-rcnn, backbone: resnet50.a1_in1k, use_text: false, require_image: true}}
  - name: Transformer over tokens and regions (re-implementation, beside VL-BERT)
    config:
      model:
        {detector: regions, single_stream: true, ocr: false, width: null, mce_layers: 0, tagger: linear, region_iou: 0.7,
         nms_iou: 0.2, require_image: true}
    published: {exact_match: 30.9, f1: 42.0}
  - name: ResNet152, BERT-Base
    config: {model: {backbone: resnet152.a1_in1k, require_image: true}}
    published: {exact_match: 34.4, f1: 44.9}
  - name: VGG19, BERT-Base
    config: {model: {backbone: vgg19.tv_in1k, require_image: true}}
    published: {exact_match: 34.5, f1: 45.1}
  - name: CSPDarkNet53, BERT-Base
    config: {model: {backbone: cspdarknet53.ra_in1k, require_image: true}}
    published: {exact_match: 35.0, f1: 45.8}
  - name: CSPDarkNet53, BERT-Large
    config: {model: {backbone: cspdarknet53.ra_in1k, text_encoder: google-bert/bert-large-uncased, require_image: true}}
    published: {exact_match: 37.2, f1: 47.9}
