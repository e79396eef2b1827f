# The shipped `harmonic`. docs/models.md gives the commands that make data/mir1k-notes and data/synthetic.
extends: public-data.yaml

model:
  architecture: harmonic
  head: curve
  level: running
  decoder: smoothed
  settings:
    pitch_dilations: [1, 1, 2, 5, 9]
    pitch_bin_taps: [3, 3, 3, 3, 3]

sets:
  ssvd: {weight: 22}
  pjs: {weight: 7}
  nit: {weight: 4}
  backing: {weight: 8}
  synthetic: {weight: 5}

  # There are only twelve full songs, so each is also heard by its left and right channel, and as a separated voice
  # over other backing. The difference of the channels has no lead voice, and serves as backing.
  mir-st500: {weight: 10}
  mir-st500-left:
    audio: &mixes ${MIR_ST500}/{id}/Mixture.mp3
    notes: &labels ${MIR_ST500}/labels.json
    splits: &songs {train: [1, 65, 66, 75, 76, 77, 79, 80, 81, 85, 91, 95]}
    shift_s: 0.03
    channel: 0
    weight: 5
    backing_chance: 0.25
  mir-st500-right:
    {audio: *mixes, notes: *labels, splits: *songs, shift_s: 0.03, channel: 1, weight: 5, backing_chance: 0.25}
  mir-st500-voice:
    {audio: *mixes, notes: *labels, splits: *songs, shift_s: 0.03, separate: {model: separator}, weight: 14,
     backing_chance: 0.85}
  mir-st500-sides:
    audio: *mixes
    splits: *songs
    singing: false
    separate: {command: [ffmpeg, -i, "{input}", -af, "pan=mono|c0=c0-c1", "{folder}/voice.wav"]}
    weight: 0
    backing_weight: 1

  mir1k:
    audio: &clips ${NEUME_DATA}/mir1k/Wavfile/{id}.opus
    frame_pitch: &pitch ${NEUME_DATA}/mir1k/PitchLabel/{id}.pv
    notes: &notes data/mir1k-notes/{id}.tsv
    model_labelled: true
    splits: &singers {test: [annar_*, bobon_*, heycat_*, stool_*]}
    channel: 1
    weight: 15
    backing_chance: 0.85
  mir1k-mix: {audio: *clips, frame_pitch: *pitch, notes: *notes, model_labelled: true, splits: *singers, weight: 5}
  mir1k-backing: {audio: *clips, channel: 0, singing: false, splits: *singers, weight: 4, backing_weight: 1}

  maps:
    audio: ${NEUME_DATA}/maps/audio/{id}.flac
    singing: false
    splits: {valid: "*"}
    weight: 0

augment:
  transpose_bins: 18
  speed: [0.8, 1.6]
  backing_db: [-15, 4]
  noise_db: [-70, -15]
  reverb_chance: 0.35
  echo_chance: 0.3
  harmony_chance: 0.25
  equaliser_db: 3
  mute_chance: 0.02

loss:
  onset_weight: 3
  onset_positive_weight: 2
  onset_sigma_frames: 1.1
  pitch_weight: 0.5

train:
  steps: 32000
  batch: 10
  frames: 128
  optimiser: muon
  learning_rate: 6.0e-3
  schedule: linear
  warmup_steps: 50
  weight_decay: 0.05
  clip_norm: 2
  dropout: 0.1
  save_every: 1000
  validate: false
