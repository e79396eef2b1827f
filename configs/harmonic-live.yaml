# The shipped `harmonic-live`: `harmonic`, trained on with a short look-ahead.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 2

model:
  settings: {lookahead: 8}

# With so little future, an instrument's note is harder to tell from a sung one.
sets:
  backing: {weight: 20}
  mir1k-backing: {weight: 6}
  synthetic: {weight: 4}

train:
  steps: 4500
  learning_rate: 4.0e-3
