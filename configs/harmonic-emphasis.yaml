# After the rest of `harmonic` or `harmonic-live`: which frames of a note give its pitch. Only sets whose notes were
# labelled by ear take part.
extends: public-data.yaml
start_from: mean.safetensors

model:
  architecture: harmonic

sets:
  ssvd: {backing_chance: 0}
  mir-st500: {backing_chance: 0}
  pjs:
  nit:
  backing:
  synthetic:

loss:
  emphasis_weight: 1

train:
  only: emphasis
  steps: 2000
  batch: 12
  frames: 256
  learning_rate: 2.0e-2
  schedule: linear
  weight_decay: 0.02
  validate: false
  tune_on: none
