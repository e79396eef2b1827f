#include "infer/harmonic_plan.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/grid.h"
#include "infer/settings.h"

namespace neume {
namespace {

/// C2 to a quarter tone below E6.
constexpr int kPitchBins = 104;

/// Partials, as multiples of the fundamental. The fractions tell a fundamental from another note's overtone.
constexpr std::array<double, kStackChannels - 1> kPartials{1 / 3.0, 0.5, 2 / 3.0, 1, 1.5, 2,  2.5, 3,
                                                           4,       5,   6,       7, 8,   10, 12};
constexpr std::array kPoolOffsets{-6, -3, 0, 3, 6};
constexpr std::array kMotionOffsets{-8, -4, -2, -1, 1, 2, 4};

Hyperparameters defaults() {
  return {{"compression", {200}},
          {"channels", {16}},
          {"pitch_dilations", {1, 1, 2, 4, 8}},
          {"pitch_bin_taps", {3, 3, 3, 3, 3}},
          {"width", {96}},
          {"time_dilations", {1, 2, 4, 8, 16, 2, 1}},
          {"lookahead", {128}},
          {"teacher_features", {0}}};
}

/// Hands out the frames of look-ahead, layer by layer, and adds up the context.
class Reach {
 public:
  explicit Reach(int lookahead) : lookahead_(lookahead) {}

  /// Three taps, centred if `share` of the look-ahead allows and otherwise all in the past; one tap for dilation 0.
  std::vector<int> taps(int dilation, double share) {
    if (dilation == 0) return {0};
    const int last = dilation <= spare(share) ? dilation : 0;
    return take({last - 2 * dilation, last - dilation, last});
  }

  /// Those of `offsets` that `share` of the look-ahead allows.
  std::vector<int> allowed(std::span<const int> offsets, double share) const {
    return {offsets.begin(), std::ranges::upper_bound(offsets, spare(share))};
  }

  std::vector<int> take(std::vector<int> offsets) {
    context_.past -= std::ranges::min(offsets);
    context_.future += std::ranges::max(offsets);
    return offsets;
  }

  Context context() const { return context_; }

 private:
  int spare(double share) const { return static_cast<int>(lookahead_ * share) - context_.future; }

  int lookahead_;
  Context context_;
};

}  // namespace

HarmonicPlan::HarmonicPlan(const Hyperparameters& given) {
  const Settings settings("harmonic", defaults(), given);
  hyperparameters = settings.all();
  const int channels = settings.integer("channels", kChannelMultiple, 128, kChannelMultiple);
  const int width = settings.integer("width", kChannelMultiple, 512, kChannelMultiple);
  const auto dilations = settings.integers("pitch_dilations", 0, 32);
  const auto bin_taps = settings.integers("pitch_bin_taps", 1, 7, 2);
  if (dilations.size() != bin_taps.size()) fail("harmonic's pitch_dilations and pitch_bin_taps differ in length");

  teacher_features = settings.integer("teacher_features", 0, 1024);
  stack.bins = kPitchBins;
  stack.compression = static_cast<float>(settings.integer("compression", 1, 100000));
  for (const double partial : kPartials) {
    stack.shifts.push_back(static_cast<int>(std::lround(kBinsPerOctave * std::log2(partial))));
  }

  // A short look-ahead is split: a quarter for the pitch, up to 5/8 with the pooling, and the rest for the notes.
  Reach reach(settings.integer("lookahead", 0, 256));
  for (std::size_t i = 0; i < dilations.size(); ++i) {
    pitch_layers.push_back({fmt::format("pitch.{}", i), i == 0 ? kStackChannels : channels, channels,
                            reach.taps(dilations[i], 0.25), bin_taps[i]});
  }
  follow = {kPitchBins, channels, reach.allowed(kPoolOffsets, 0.625), reach.allowed(kMotionOffsets, 0.625)};
  reach.take({follow.pool_offsets.front(), follow.pool_offsets.back(), follow.motion_offsets.front(),
              follow.motion_offsets.back()});
  from_pitch = {"from_pitch", follow.outputs(), width, {0}};
  from_spectrum = {"from_spectrum", kSpectrumChannels, width, {0}};
  for (const int dilation : settings.integers("time_dilations", 1, 64)) {
    time_layers.push_back({fmt::format("time.{}", time_layers.size()), width, width, reach.taps(dilation, 1)});
  }
  context = reach.context();
}

}  // namespace neume
