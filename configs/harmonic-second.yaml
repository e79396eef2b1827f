# The second stage of the shipped `harmonic`: milder augmentation, and more of people's labels than of the teacher's.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 3

sets:
  ssvd: {weight: 36, backing_chance: 0.2}
  synthetic: {weight: 14}
  mir1k: {weight: 14}
  mir1k-mix: {weight: 5}

augment:
  transpose_bins: 10
  speed: [0.85, 1.3]
  backing_db: [-16, 2]
  reverb_chance: 0.2

loss:
  teacher_weight: 5

train:
  steps: 3000
  learning_rate: 2.0e-3
