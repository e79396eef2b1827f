# The second stage of the shipped `harmonic`: it goes on from the first, with that stage's notes for MIR-1K.
extends: harmonic.yaml
start_from: runs/harmonic/last.safetensors
seed: 2

sets:
  ssvd: {weight: 24}
  pjs: {weight: 10}
  nit: {weight: 6}
  mir-st500: {weight: 38}
  mir1k: {notes: "data/mir1k-notes/{id}.tsv", model_labelled: true, weight: 8}
  mir1k-mix: {notes: "data/mir1k-notes/{id}.tsv", model_labelled: true, weight: 6}

train:
  steps: 3000
  learning_rate: 2.5e-3
