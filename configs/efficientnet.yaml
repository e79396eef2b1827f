# The shipped `efficientnet`: the paper's network on public data, with transposition, gain and backing mixed in.
extends: public-data.yaml

model:
  architecture: efficientnet

sets:
  ssvd: {weight: 40}
  backing: {weight: 2}

augment:
  transpose_bins: 16
  speed: [0.85, 1.3]
  backing_db: [-20, 0]
  noise_db: [-70, -25]
  equaliser_db: 3
  gain_db: [-12, 3]
  mute_chance: 0.01

loss:
  onset_weight: 2
  onset_positive_weight: 3
  onset_sigma_frames: 1
  pitch_weight: 0.5

train:
  steps: 10000
  batch: 512
  learning_rate: 2.0e-3
  schedule: linear
  warmup_steps: 200
  weight_decay: 0.05
  clip_norm: 2
  dropout: 0.2
  save_every: 2500
