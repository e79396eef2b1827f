extends: public-data.yaml

model:
  architecture: harmonic
  head: curve
  level: running
  decoder: interpolated

sets:
  mir1k:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    frame_pitch: ${NEUME_DATA}/mir1k/PitchLabel/{id}.pv
    channel: 1
    splits: &singers {test: [annar_*, bobon_*, heycat_*, stool_*]}
    weight: 16
    backing_chance: 0.7
  mir1k-mix:
    audio: ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    frame_pitch: ${NEUME_DATA}/mir1k/PitchLabel/{id}.pv
    splits: *singers
    weight: 8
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
  transpose_bins: 20
  speed: [0.8, 1.6]
  backing_db: [-15, 6]
  noise_db: [-70, -15]
  reverb_chance: 0.35
  equaliser_db: 4
  mute_chance: 0.02

loss:
  onset_weight: 3
  onset_positive_weight: 2
  onset_sigma_frames: 1.1
  pitch_weight: 0.5

train:
  steps: 8000
  batch: 32
  frames: 256
  learning_rate: 4.0e-3
  schedule: linear
  warmup_steps: 200
  weight_decay: 0.05
  clip_norm: 2
  dropout: 0.1
  save_every: 4000
