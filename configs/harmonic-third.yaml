# The last stage of the shipped `harmonic`: crops long enough that most frames have their whole context, and no dropout.
extends: harmonic-second.yaml
start_from: second.safetensors
seed: 5

sets:
  mir1k: {weight: 24}
  mir1k-mix: {weight: 10}

train:
  steps: 1600
  batch: 12
  frames: 256
  learning_rate: 1.5e-3
  dropout: 0
