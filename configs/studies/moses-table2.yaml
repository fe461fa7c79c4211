title: Table 2 of the MOSES paper
kind: moses
base: [paper]
seeds: [0, 1, 2]
scores: [rouge1, rouge2, rougeL, published.bleu1, published.bleu2, published.bleu3, published.bleu4, published.meteor]
rows:
  - name: RNN
    config: {model: {generator: rnn, lr: 1.0e-3, modalities: [], require: []}}
    published:
      {rouge1: 29.22, rouge2: 7.85, rougeL: 27.59, published.bleu1: 22.06, published.bleu2: 8.22,
       published.bleu3: 4.76, published.bleu4: 2.88, published.meteor: 18.45}
  - name: PGN
    config: {model: {generator: pgn, lr: 1.0e-3, modalities: [], require: []}}
    published:
      {rouge1: 23.37, rouge2: 4.83, rougeL: 17.46, published.bleu1: 17.32, published.bleu2: 6.68,
       published.bleu3: 1.58, published.bleu4: 0.52, published.meteor: 23.54}
  - name: Transformer
    config: {model: {pretrained: false, lr: 1.0e-4, warmup: 0.1, modalities: [], require: []}}
    published:
      {rouge1: 29.17, rouge2: 6.35, rougeL: 27.97, published.bleu1: 17.79, published.bleu2: 5.63,
       published.bleu3: 2.61, published.bleu4: 0.88, published.meteor: 15.65}
  - name: mBART
    config: {model: {backbone: facebook/mbart-large-50-many-to-many-mmt, modalities: [], require: []}}
    published:
      {rouge1: 33.66, rouge2: 11.02, rougeL: 31.5, published.bleu1: 22.92, published.bleu2: 10.56,
       published.bleu3: 6.07, published.bleu4: 3.39, published.meteor: 21.03}
  - name: BART
    config: {model: {modalities: [], require: []}}
    published:
      {rouge1: 36.88, rouge2: 11.91, rougeL: 33.49, published.bleu1: 27.44, published.bleu2: 12.23,
       published.bleu3: 5.96, published.bleu4: 2.89, published.meteor: 26.65}
  - name: MAF-TA
    config: {model: {fusion: maf, modalities: [audio], require: [audio]}}
    published:
      {rouge1: 38.21, rouge2: 14.53, rougeL: 35.97, published.bleu1: 30.58, published.bleu2: 15.36,
       published.bleu3: 9.63, published.bleu4: 5.96, published.meteor: 27.71}
  - name: MAF-TV
    config: {model: {fusion: maf, modalities: [video], require: [video]}}
    published:
      {rouge1: 37.48, rouge2: 15.38, rougeL: 35.64, published.bleu1: 30.28, published.bleu2: 16.89,
       published.bleu3: 10.33, published.bleu4: 6.55, published.meteor: 28.24}
  - name: MAF-TAV
    config: {model: {fusion: maf, modalities: [audio, video], require: [audio, video]}}
    published:
      {rouge1: 39.69, rouge2: 17.1, rougeL: 37.37, published.bleu1: 33.2, published.bleu2: 18.69,
       published.bleu3: 12.37, published.bleu4: 8.58, published.meteor: 30.4}
  - name: MOSES-TA
    config: {model: {fusion: maf, modalities: [pronunciation, audio], require: [pronunciation, audio]}}
    published:
      {rouge1: 38.27, rouge2: 14.53, rougeL: 35.72, published.bleu1: 31.57, published.bleu2: 16.37,
       published.bleu3: 9.66, published.bleu4: 6.06, published.meteor: 29.27}
  - name: MOSES-TV
    config: {model: {fusion: maf, modalities: [pronunciation, video], require: [pronunciation, video]}}
    published:
      {rouge1: 39.62, rouge2: 16.78, rougeL: 37.48, published.bleu1: 32.69, published.bleu2: 17.76,
       published.bleu3: 11.01, published.bleu4: 6.89, published.meteor: 31.65}
  - name: MOSES-TAV
    config: {model: {fusion: maf, modalities: [pronunciation, audio, video], require: [pronunciation, audio, video]}}
    published:
      {rouge1: 40.88, rouge2: 18.33, rougeL: 38.38, published.bleu1: 33.27, published.bleu2: 18.87,
       published.bleu3: 12.6, published.bleu4: 8.8, published.meteor: 31.41}
  - name: MOSES
    config: {model: {fusion: spotlight, modalities: [pronunciation, audio, video], require: [pronunciation, audio, video]}}
    published:
      {rouge1: 42.17, rouge2: 20.38, rougeL: 39.66, published.bleu1: 34.95, published.bleu2: 21.47,
       published.bleu3: 15.47, published.bleu4: 11.45, published.meteor: 32.37}
