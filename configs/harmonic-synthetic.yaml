# The last stage of the shipped `harmonic`. Without it, the network takes a synthetic voice for an instrument.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 3

sets:
  synthetic:
    audio: data/synthetic/{id}.wav
    notes: data/synthetic/{id}.tsv
    pitch: sung
    weight: 6

train:
  steps: 700
  learning_rate: 1.2e-3
