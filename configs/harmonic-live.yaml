# The shipped `harmonic-live`: `harmonic`, trained on with a short look-ahead.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 2

model:
  settings: {lookahead: 8}

train:
  steps: 5000
  learning_rate: 4.0e-3
