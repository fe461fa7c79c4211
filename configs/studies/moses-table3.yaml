title: Table 3 of the MOSES paper
kind: moses
base: [paper]
seeds: [0, 1, 2]
scores: [rouge1, rouge2, rougeL, published.bleu1, published.bleu2, published.bleu3, published.bleu4, published.meteor]
rows:
  - name: BART
    config: {model: {modalities: [], require: []}}
    published:
      {rouge1: 36.88, rouge2: 11.91, rougeL: 33.49, published.bleu1: 27.44, published.bleu2: 12.23,
       published.bleu3: 5.96, published.bleu4: 2.89, published.meteor: 26.65}
  - name: concatenation
    config: {model: {fusion: concat, modalities: [audio, video], require: [audio, video]}}
    published:
      {rouge1: 17.22, rouge2: 1.7, rougeL: 14.12, published.bleu1: 13.11, published.bleu2: 2.11,
       published.bleu3: 0.0, published.bleu4: 0.0, published.meteor: 9.34}
  - name: dot-product attention
    config: {model: {fusion: dot-product, modalities: [audio, video], require: [audio, video]}}
    published:
      {rouge1: 36.43, rouge2: 13.04, rougeL: 33.75, published.bleu1: 28.73, published.bleu2: 14.02,
       published.bleu3: 8.0, published.bleu4: 4.89, published.meteor: 25.6}
  - name: MCA2
    config: {model: {fusion: mca2, modalities: [audio, video], require: [audio, video]}}
    published:
      {rouge1: 36.37, rouge2: 13.85, rougeL: 34.92, published.bleu1: 28.49, published.bleu2: 14.34,
       published.bleu3: 9.0, published.bleu4: 6.16, published.meteor: 25.75}
  - name: MCA2 + GIF
    config: {model: {fusion: maf, modalities: [audio, video], require: [audio, video]}}
    published:
      {rouge1: 39.69, rouge2: 17.1, rougeL: 37.37, published.bleu1: 33.2, published.bleu2: 18.69,
       published.bleu3: 12.37, published.bleu4: 8.58, published.meteor: 30.4}
  - name: MCA2 + GIF + pronunciation
    config: {model: {fusion: maf, modalities: [pronunciation, audio, video], require: [pronunciation, audio, video]}}
    published:
      {rouge1: 40.88, rouge2: 18.33, rougeL: 38.38, published.bleu1: 33.27, published.bleu2: 18.87,
       published.bleu3: 12.6, published.bleu4: 8.8, published.meteor: 31.41}
  - name: MOSES
    config: {model: {fusion: spotlight, modalities: [pronunciation, audio, video], require: [pronunciation, audio, video]}}
    published:
      {rouge1: 42.17, rouge2: 20.38, rougeL: 39.66, published.bleu1: 34.95, published.bleu2: 21.47,
       published.bleu3: 15.47, published.bleu4: 11.45, published.meteor: 32.37}
