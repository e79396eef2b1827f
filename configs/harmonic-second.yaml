# The second stage of the shipped `harmonic`: harder mixes, and synthetic voices, which the first stage takes for
# instruments. They never get backing, so that a synthesiser in a band is still no singer.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 3

sets:
  mir-st500: {weight: 10}
  mir-st500-left: {weight: 5, backing_chance: 0.25}
  mir-st500-right: {weight: 5, backing_chance: 0.25}
  mir-st500-voice: {weight: 14, backing_chance: 0.85}
  mir1k: {weight: 17, backing_chance: 0.85}
  synthetic:
    audio: data/synthetic/{id}.wav
    notes: data/synthetic/{id}.tsv
    pitch: sung
    weight: 6

augment:
  transpose_bins: 18
  backing_db: [-14, 4]
  echo_chance: 0.3
  harmony_chance: 0.25
  reverb_chance: 0.35

train:
  steps: 11000
  learning_rate: 5.0e-3
  weight_decay: 0.06
  dropout: 0.1
