#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/safetensors.h"
#include "infer/head.h"
#include "notes/decoder.h"

namespace neume {

/// How a recording's loudness is taken out before the network sees it.
enum class Level {
  kPeak,     ///< Samples are divided by the recording's peak, which takes two passes.
  kRunning,  ///< CQT frames are divided by the level of the past seconds: see kernels/level.h.
};

inline constexpr Names<Level, 2> kLevels{{{"peak", Level::kPeak}, {"running", Level::kRunning}}};
inline constexpr Names<Head, 3> kHeads{
    {{"paper", Head::kPaper}, {"paper_none", Head::kPaperNone}, {"curve", Head::kCurve}}};
inline constexpr Names<DecoderRules, 4> kDecoderRules{{{"paper", DecoderRules::kPaper},
                                                       {"interpolated", DecoderRules::kInterpolated},
                                                       {"smoothed", DecoderRules::kSmoothed},
                                                       {"rounded_mean", DecoderRules::kRoundedMean}}};

/// An architecture's settings. Each is a list of numbers, usually of one.
using Hyperparameters = std::map<std::string, std::vector<double>>;

/// All that is needed to run a trained network.
struct Checkpoint {
  static constexpr int kFormatVersion = 1;

  std::string architecture;
  Hyperparameters hyperparameters;
  Level level = Level::kPeak;
  Head head = Head::kPaper;
  DecoderOptions decoder;
  std::vector<std::string> training_data;
  Arrays weights;  ///< By their LibTorch names.

  /// Throws an `Error` if the weight is missing.
  const Array& weight(const std::string& name) const;
  /// Throws an `Error` if the weight is missing or has another shape.
  const Array& weight(const std::string& name, const std::vector<std::int64_t>& shape) const;
};

/// The names of the shipped models.
std::vector<std::string> shipped_models();

/// The file of a shipped model, or else `name_or_path` itself.
std::filesystem::path find_checkpoint(const std::string& name_or_path);

Checkpoint read_checkpoint(const std::filesystem::path& path);
void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint,
                      Storage storage = Storage::kFloat32);

}  // namespace neume
