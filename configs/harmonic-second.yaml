# The second stage of the shipped `harmonic`: milder augmentation, and fewer model-labelled notes.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 3

sets:
  ssvd: {weight: 30, backing_chance: 0.3}
  mir1k: {weight: 8}
  mir1k-mix: {weight: 3}

augment:
  transpose_bins: 10
  speed: [0.85, 1.3]
  backing_db: [-18, 2]
  reverb_chance: 0.2

train:
  steps: 3000
  learning_rate: 3.0e-3
  tune_on: none
