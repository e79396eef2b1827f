# Wang and Jang's recipe: EfficientNet-b0 on Spleeter's vocal stems of MIR-ST500.
model:
  architecture: efficientnet
  head: paper
  level: peak
  decoder: paper

sets:
  mir-st500:
    audio: data/MIR-ST500/{id}/Vocal.wav
    notes: data/MIR-ST500/MIR-ST500_corrected.json
    # The paper holds out no validation songs. To do so, add for instance `valid: 381-400`.
    splits: {train: 1-400, test: 401-500}

loss:
  onset_positive_weight: 15

train:
  steps: 300000
  batch: 50
  learning_rate: 1.0e-4
