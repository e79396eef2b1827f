# The data that the shipped models are trained and validated on. docs/models.md says where each set comes from.
sets:
  ssvd:
    audio: ${NEUME_DATA}/ssvd/{split}/{id}.opus
    notes: ${NEUME_DATA}/ssvd/{split}/{id}.tsv
    pitch: sung
    weight: 24
    backing_chance: 0.4
  pjs:
    audio: ${NEUME_DATA}/pjs/{split}/{id}.opus
    notes: ${NEUME_DATA}/pjs/{split}/{id}.tsv
    weight: 12
    backing_chance: 0.5
  nit:
    audio: ${NEUME_DATA}/nit/{split}/{id}.opus
    notes: ${NEUME_DATA}/nit/{split}/{id}.tsv
    weight: 8
    backing_chance: 0.5
  mir-st500:
    audio: ${MIR_ST500}/{id}/Mixture.mp3
    notes: ${MIR_ST500}/labels.json
    splits:
      train: [1, 65, 66, 75, 76, 77, 79, 80, 81, 85, 91, 95]
      valid: [71, 82]
    shift_s: 0.03
    weight: 24
    backing_chance: 0.15
  singreal:
    audio: ${NEUME_DATA}/singreal/{split}/{id}.opus
    notes: ${NEUME_DATA}/singreal/{split}/{id}.tsv
    weight: 0
  backing:
    audio: ${NEUME_DATA}/backing/{split}/{id}.opus
    singing: false
    weight: 4
    backing_weight: 1
  # These never get backing, so that a synthesiser in a band is still no singer.
  synthetic:
    audio: data/synthetic/{id}.wav
    notes: data/synthetic/{id}.tsv
    pitch: sung
    weight: 8

train:
  memory_gb: 4
