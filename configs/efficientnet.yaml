# The shipped `efficientnet`: the paper's network on public data, with transposition, gain and backing mixed in.
extends: public-data.yaml
# model.safetensors of timm/efficientnet_b0.ra_in1k on huggingface.co.
start_from: data/efficientnet_b0.ra_in1k.safetensors

model:
  architecture: efficientnet

sets:
  ssvd: {weight: 55, backing_chance: 0.25}
  mir-st500: {weight: 15}
  backing: {weight: 2}
  synthetic: {weight: 10}

augment:
  transpose_bins: 12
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
  steps: 7000
  batch: 32
  learning_rate: 1.5e-3
  schedule: linear
  warmup_steps: 50
  weight_decay: 0.05
  clip_norm: 2
  save_every: 500
  validate: false
  tune_on: none
