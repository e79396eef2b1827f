# The onset detector of the shipped `baseline`, on solo and separated voices. docs/adjusting.md describes it.
extends: public-data.yaml

model:
  architecture: baseline
  head: curve
  decoder: rounded_mean

sets:
  ssvd: {weight: 60, backing_chance: 0}
  pjs: {weight: 25, backing_chance: 0}
  nit: {weight: 15, backing_chance: 0}
  synthetic: {weight: 30}
  mir-st500: {weight: 30, backing_chance: 0, separate: {model: separator}}
  backing: {weight: 0, backing_weight: 0}

augment:
  transpose_bins: 12
  speed: [0.85, 1.3]
  equaliser_db: 3
  gain_db: [-12, 3]

loss:
  onset_positive_weight: 2
  onset_sigma_frames: 1.1
  silence_weight: 0
  pitch_weight: 0

train:
  steps: 5000
  batch: 16
  frames: 32
  learning_rate: 2.0e-3
  schedule: linear
  warmup_steps: 50
  weight_decay: 0.02
  dropout: 0.1
  save_every: 500
  validate: false
  tune_on: none
