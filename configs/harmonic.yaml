# The shipped `harmonic`. docs/models.md gives the commands that make data/teacher and data/synthetic.
extends: public-data.yaml

model:
  architecture: harmonic
  head: curve
  level: running
  decoder: smoothed
  settings:
    pitch_dilations: [1, 1, 2, 5, 9]
    pitch_bin_taps: [3, 3, 3, 3, 3]
    width: 128
    teacher_features: 64

# SSVD's labellers end a note where the voice fades, and MIR-ST500's hold it longer. So that the sound decides which is
# wanted, a voice alone is always labelled in the first manner, and one with backing in the second.
sets:
  ssvd:
    weight: 24
    backing_chance: 0.3
    teacher: {files: "data/teacher/ssvd/{id}.safetensors", backed: pop}
  pjs:
    weight: 7
    teacher: {files: "data/teacher/pjs/{id}.safetensors", alone: solo, backed: pop}
  nit:
    weight: 4
    teacher: {files: "data/teacher/nit/{id}.safetensors", alone: solo, backed: pop}
  backing: {weight: 8}
  synthetic: {weight: 7}

  # There are only twelve full songs, so each is also heard by its left and right channel, and as a separated voice
  # over other backing. The difference of the channels has no lead voice, and serves as backing.
  mir-st500:
    weight: 8
    teacher: &features {files: &voices "data/teacher/mir-st500-voice/{id}.safetensors"}
  mir-st500-left:
    audio: &mixes ${MIR_ST500}/{id}/Mixture.mp3
    notes: &labels ${MIR_ST500}/labels.json
    splits: &songs {train: [1, 65, 66, 75, 76, 77, 79, 80, 81, 85, 91, 95]}
    shift_s: 0.03
    channel: 0
    weight: 5
    backing_chance: 0.25
    teacher: *features
  mir-st500-right:
    {audio: *mixes, notes: *labels, splits: *songs, shift_s: 0.03, channel: 1, weight: 5, backing_chance: 0.25,
     teacher: *features}
  mir-st500-voice:
    {audio: *mixes, notes: *labels, splits: *songs, shift_s: 0.03, separate: {model: separator}, weight: 13,
     backing_chance: 0.85, teacher: {files: *voices, alone: solo}}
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
    splits: &singers {test: [annar_*, bobon_*, heycat_*, stool_*]}
    channel: 1
    weight: 22
    backing_chance: 0.75
    teacher: {files: &lessons "data/teacher/mir1k/{id}.safetensors", alone: solo, backed: pop}
  mir1k-mix: {audio: *clips, frame_pitch: *pitch, splits: *singers, weight: 8, teacher: {files: *lessons, alone: pop}}
  mir1k-backing: {audio: *clips, channel: 0, singing: false, splits: *singers, weight: 4, backing_weight: 1}

  maps:
    audio: ${NEUME_DATA}/maps/audio/{id}.flac
    singing: false
    splits: {valid: "*"}
    weight: 0

augment:
  transpose_bins: 14
  speed: [0.8, 1.45]
  backing_db: [-13, 4]
  noise_db: [-70, -15]
  reverb_chance: 0.3
  echo_chance: 0.3
  harmony_chance: 0.25
  equaliser_db: 3
  mute_chance: 0.02

loss:
  onset_weight: 3
  onset_positive_weight: 2
  onset_sigma_frames: 1.1
  pitch_weight: 0.5
  teacher_weight: 10

train:
  steps: 30000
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
  tune_on: none
