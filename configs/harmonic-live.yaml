# The shipped `harmonic-live`: `harmonic`, trained on with a short look-ahead.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 2

sets:
  synthetic: {weight: 12}
  backing: {weight: 20}

model:
  settings: {lookahead: 8}

train:
  steps: 6000
  learning_rate: 4.0e-3
