# The shipped `unvoiced-paper`: Wang and Jang's classifier, with MIR-1K split by singer. docs/adjusting.md describes it.
model:
  architecture: unvoiced

sets:
  mir1k:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    unvoiced: ${NEUME_DATA}/mir1k/UnvoicedFrameLabel/{id}.unv
    channel: 1
    splits:
      valid: [bug_*, tammy_*]
      test: [annar_*, bobon_*, heycat_*, stool_*]

augment:
  gain_db: [-12, 3]
  equaliser_db: 2

train:
  steps: 50000
  batch: 50
  learning_rate: 7.0e-4
  schedule: linear
  weight_decay: 0.1
  dropout: 0.1
  log_every: 1000
  tune_on: valid
