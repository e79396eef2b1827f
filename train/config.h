#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "infer/checkpoint.h"
#include "neume/transcriber.h"

/// A config file, read. docs/training.md describes each key.
namespace neume {

enum class Split { kTrain, kValid, kTest };
inline constexpr Names<Split, 3> kSplits{{{"train", Split::kTrain}, {"valid", Split::kValid}, {"test", Split::kTest}}};

/// How a set's mixes become voices: by a separator, or else by an outside program.
struct SeparateOptions {
  std::string model;
  std::vector<std::string> command;
  std::string voice = "{folder}/voice.wav";  ///< Where the program leaves the voice.

  bool wanted() const { return !model.empty() || !command.empty(); }
};

/// What a stronger model says of a set's songs. See train/lessons.h.
struct TeacherOptions {
  std::string files;  ///< The path of a song's safetensors file, with {id} or {path} in it.
  /// The arrays that replace the labels' onsets and silence, in crops without and with added backing; or empty.
  std::string alone, backed;

  bool wanted() const { return !files.empty(); }
};

enum class LabelFormat { kNoteFile, kIsmir2014, kTonas, kDali };

struct DataSet {
  std::string name;
  /// Patterns, as in train/path_pattern.h, with {split} for a split. `notes` may instead be one file of all songs.
  std::string audio, notes, frame_pitch;
  /// The ids of each split: "7", a range "1-400", or a prefix "annar_*".
  std::map<Split, std::vector<std::string>> splits;
  int channel = -1;
  bool singing = true;
  Pitch pitch = Pitch::kScore;
  bool model_labelled = false;
  double shift_s = 0;
  double weight = 1;          ///< Its share of the crops in a batch.
  double backing_chance = 0;  ///< That one of its crops has backing mixed in.
  double backing_weight = 0;  ///< Its share of the backing that is mixed into other crops.
  std::string backing;        ///< For a separator, the path of the accompaniment that goes with `audio`.
  int backing_channel = -1;
  std::string unvoiced;  ///< For an unvoiced-frame classifier, the path of the `.unv` labels.
  SeparateOptions separate;
  TeacherOptions teacher;
  std::string published;             ///< The public data set that this is, such as "tonas", or empty.
  std::vector<std::string> exclude;  ///< As in `splits`. After a prefix such as "train:", from that split alone.
  LabelFormat notes_format = LabelFormat::kNoteFile;
  std::string columns;              ///< As in `NoteReadOptions`.
  std::vector<std::string> tracks;  ///< The first of these that a note file has is read.

  bool trains() const { return weight > 0 || backing_weight > 0; }
  bool has_split_folders() const { return audio.contains("{split}"); }
  bool has_backing() const { return !singing || !backing.empty(); }
  /// The channel to read from what `prepare_recordings` returns.
  int prepared_channel() const { return separate.wanted() ? -1 : channel; }
};

struct Range {
  double low = 0, high = 0;
};

struct AugmentOptions {
  int transpose_bins = 0;
  Range speed{1, 1};
  Range backing_db{-12, 3};
  std::optional<Range> noise_db;
  double reverb_chance = 0;
  double mute_chance = 0;
  double echo_chance = 0;     ///< Of a crop that gets backing.
  double harmony_chance = 0;  ///< Likewise.
  double equaliser_db = 0;
  Range gain_db;
};

struct LossOptions {
  double onset_weight = 1;
  double onset_positive_weight = 15;
  double onset_sigma_frames = 0;  ///< With 0, the target is the nearest frame alone.
  double silence_weight = 1;
  double pitch_weight = 1;
  double emphasis_weight = 0;
  double pitch_sigma_bins = 0.7;
  double teacher_weight = 1;  ///< Of the error in a teacher's features.
};

enum class Schedule { kConstant, kLinear, kCosine, kTrapezoid };
enum class OptimiserKind { kAdam, kMuon };

struct TrainOptions {
  int steps = 300000;
  int batch = 50;
  int parts = 0;                  ///< That a batch is cut into. With 0, one for each process.
  int frames = 1;                 ///< The frames of a crop that get a loss.
  std::vector<std::string> only;  ///< The modules that learn. With none, all do.
  OptimiserKind optimiser = OptimiserKind::kAdam;
  bool force_fp32 = false;  ///< Otherwise products take the fastest precision that the device has.
  double learning_rate = 1e-4;
  Schedule schedule = Schedule::kConstant;
  int warmup_steps = 0;
  double weight_decay = 0;
  double clip_norm = 0;  ///< With 0, gradients are not clipped.
  double dropout = 0;
  double average = 0;    ///< The decay of the moving average of the weights that checkpoints hold. With 0, none.
  int max_skipped = 50;  ///< The steps in a row without a finite gradient that stop a run.
  int log_every = 100;
  int save_every = 10000;
  bool validate = true;
  std::optional<Split> tune_on = Split::kTrain;  ///< The songs of the closing threshold search.
  double memory_gb = 1;                          ///< For a separator, which has no shards, the default is 4.
};

struct Config {
  std::filesystem::path run, store = "store";
  int seed = 1;
  std::string device = "auto";
  int threads = 0;
  std::filesystem::path start_from;  ///< Weights to begin with, if any.
  Checkpoint model;                  ///< With no weights.
  std::vector<DataSet> sets;
  AugmentOptions augment;
  LossOptions loss;
  TrainOptions train;

  /// The settings as YAML, after `extends` and overrides, less `device` and `threads`: a run may move between machines.
  std::string resolved;

  /// Whether sounds are added to each other, which takes complex CQT frames.
  bool mixes() const;
  bool trains_separator() const;
  bool trains_unvoiced() const;
};

/// `overrides` have the form "train.steps=100", and `model` has the values of the keys that the file's `model` leaves
/// out. Throws an `Error` that names the file and the key.
Config load_config(const std::filesystem::path& path, std::span<const std::string> overrides = {},
                   Checkpoint model = {});

}  // namespace neume
