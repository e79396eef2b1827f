# The paper's classifier on the same 900 clips, with more decay and dropout, as it overfits after 30,000 steps.
extends: unvoiced-900.yaml

model:
  settings: null

train:
  steps: 50000
  batch: 50
  frames: 1
  optimiser: adam
  learning_rate: 7.0e-4
  warmup_steps: 0
  average: 0
  weight_decay: 0.4
  dropout: 0.2
  log_every: 1000
