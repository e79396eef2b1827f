# The shipped `separator`. docs/separation.md describes it.
model:
  architecture: separator

sets:
  mir1k:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    channel: 1
    backing: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    backing_channel: 0
    splits:
      valid: [bug_*, tammy_*]
      test: [annar_*, bobon_*, heycat_*, stool_*]
    weight: 74
    backing_chance: 0.55
    backing_weight: 3
  ssvd:
    audio: ${NEUME_DATA}/ssvd/{split}/{id}.opus
    weight: 12
    backing_chance: 0.95
  pjs:
    audio: ${NEUME_DATA}/pjs/{split}/{id}.opus
    weight: 8
    backing_chance: 0.95
  nit:
    audio: ${NEUME_DATA}/nit/{split}/{id}.opus
    weight: 6
    backing_chance: 0.95
  backing:
    audio: ${NEUME_DATA}/backing/{split}/{id}.opus
    singing: false
    weight: 0
    backing_weight: 2

augment:
  speed: [0.8, 1.25]
  backing_db: [-6, 7]
  equaliser_db: 2.5
  mute_chance: 0.03

train:
  steps: 20000
  batch: 8
  frames: 64
  optimiser: muon
  learning_rate: 3.0e-3
  schedule: linear
  warmup_steps: 30
  weight_decay: 0.05
  clip_norm: 5
  dropout: 0.05
  save_every: 4000
