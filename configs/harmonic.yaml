# The first stage of the shipped `harmonic`, on labels made by people.
extends: public-data.yaml

model:
  architecture: harmonic
  head: curve
  level: running
  decoder: interpolated
  settings:
    pitch_dilations: [1, 2, 5]
    pitch_bin_taps: [3, 3, 3]
    time_dilations: [1, 2, 4, 8, 2, 1]

sets:
  ssvd: {weight: 28}
  mir-st500: {weight: 28}
  mir1k:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    frame_pitch: ${NEUME_DATA}/mir1k/PitchLabel/{id}.pv
    channel: 1
    splits: &singers {test: [annar_*, bobon_*, heycat_*, stool_*]}
    weight: 8
    backing_chance: 0.7
  mir1k-mix:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    frame_pitch: ${NEUME_DATA}/mir1k/PitchLabel/{id}.pv
    splits: *singers
    weight: 4
  mir1k-backing:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    channel: 0
    singing: false
    splits: *singers
    weight: 3
    backing_weight: 1
  backing: {weight: 6}
  maps:
    audio: ${NEUME_DATA}/maps/audio/{id}.flac
    singing: false
    splits: {valid: "*"}
    weight: 0

augment:
  transpose_bins: 16
  speed: [0.8, 1.6]
  backing_db: [-18, 3]
  noise_db: [-70, -15]
  reverb_chance: 0.25
  equaliser_db: 3
  mute_chance: 0.02

loss:
  onset_weight: 3
  onset_positive_weight: 2
  onset_sigma_frames: 1.1
  pitch_weight: 0.5

train:
  steps: 6000
  batch: 10
  frames: 104
  learning_rate: 5.0e-3
  schedule: linear
  warmup_steps: 50
  weight_decay: 0.02
  clip_norm: 2
  save_every: 500
  validate: false
