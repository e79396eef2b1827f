# The shipped `unvoiced`: a convolutional classifier, which also hears the voices as a separator leaves them.
extends: unvoiced-paper.yaml

model:
  settings: {channels: 32}

sets:
  mir1k: {weight: 3}
  mir1k-separated:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    unvoiced: ${NEUME_DATA}/mir1k/UnvoicedFrameLabel/{id}.unv
    separate: {model: separator}
    splits:
      test: [annar_*, bobon_*, heycat_*, stool_*, bug_*, tammy_*]
    weight: 1

# It overfits if it goes on for longer.
train:
  steps: 1400
  batch: 16
  frames: 96
  optimiser: muon
  learning_rate: 4.0e-3
  warmup_steps: 30
  average: 0.995
  log_every: 100
