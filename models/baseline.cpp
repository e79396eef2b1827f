// Wang and Jang's aid to annotation: a CNN finds onsets, a pitch tracker the pitch, and the energy says where the voice
// ends. Only the CNN is trained. It has Schlüter and Böck's layers, but reads semitone bands of the CQT where theirs
// reads three mel spectrograms. Its maps for one frame, as bands x frames x channels:
//
//   84 x 15 x 1 -> 82 x 9 x 10 -> 27 x 9 x 10 -> 25 x 7 x 20 -> 8 x 7 x 20 -> 256 -> 1

#include "base/error.h"
#include "base/grid.h"
#include "models/network.h"

namespace neume {
namespace {

namespace nn = torch::nn;
using torch::Tensor;

class OnsetCnn : public nn::Module {
 public:
  static constexpr int kRadius = 7;

  OnsetCnn()
      : first_(register_module("first", nn::Conv2d(nn::Conv2dOptions(1, 10, {3, 7})))),
        second_(register_module("second", nn::Conv2d(nn::Conv2dOptions(10, 20, {3, 3})))),
        dense_(register_module("dense", nn::Conv2d(nn::Conv2dOptions(20, 256, {8, 7})))),
        output_(register_module("output", nn::Linear(256, 1))) {}

  /// Logits [clips, frames - 2 * kRadius]. The dense layer is a convolution, so that windows share their work.
  Tensor forward(const Tensor& frames_BTF, double dropout) {
    const auto pool = [](const Tensor& maps) { return torch::max_pool2d(maps, {3, 1}).relu(); };
    const auto drop = [&](const Tensor& values) { return torch::dropout(values, dropout, is_training()); };
    const Tensor bands_BFT = frames_BTF.unflatten(2, {-1, kBinsPerSemitone}).sum(3).transpose(1, 2).contiguous();
    const Tensor image_BCFT = (torch::log1p(kCompression * bands_BFT) / 2 - 1).unsqueeze(1);
    const Tensor maps_BCFT = pool(second_(pool(first_(image_BCFT))));
    const Tensor hidden_BTC = dense_(drop(maps_BCFT)).squeeze(2).relu().transpose(1, 2);
    return output_(drop(hidden_BTC)).squeeze(2).to(torch::kFloat);
  }

 private:
  static constexpr double kCompression = 50;

  nn::Conv2d first_, second_, dense_;
  nn::Linear output_;
};

/// Harmonic summation: each pitch gains the root magnitude at its partials, and loses that halfway between them.
class PitchTracker : public nn::Module {
 public:
  struct Track {
    Tensor salience_BTF;
    Tensor bin_BT;  ///< Fractional.
    Tensor confidence_BT;
  };

  /// The buffer is an integer one, so that it follows the module to a device but stays out of checkpoints.
  PitchTracker() : bins_(register_buffer("bins", torch::arange(kBins))) {}

  Track forward(const Tensor& frames_BTF) const {
    const Tensor roots = frames_BTF.sqrt();
    const Tensor combs_FP = combs();
    const Tensor salience = roots.matmul(combs_FP).to(torch::kFloat);
    const Tensor best = salience.slice(2, 1, -1).argmax(2, true) + 1;
    const Tensor below = salience.gather(2, best - 1);
    const Tensor peak = salience.gather(2, best);
    const Tensor above = salience.gather(2, best + 1);
    const Tensor vertex = (0.5 * (below - above) / (below - 2 * peak + above).clamp_max(-kTiny)).clamp(-0.5, 0.5);
    const Tensor fit = peak / (roots.norm(2, 2, true) * combs_FP.select(1, kBinsPerOctave).norm() + kTiny);
    return {salience, (best + vertex).squeeze(2), (fit / kVowelFit).clamp(0, 1).pow(4).squeeze(2)};
  }

 private:
  static constexpr int kPitchBins = 104;
  static constexpr int kPartials = 8;
  static constexpr double kPartialDecay = 0.84;
  /// The cosine between a clear vowel and its comb. Consonants and glides fit worse, and get little say in the mean.
  static constexpr double kVowelFit = 0.4;
  static constexpr double kTiny = 1e-9;

  Tensor combs() const {
    const Tensor bins = bins_.to(torch::kFloat);
    const Tensor above_FP1 = (bins.unsqueeze(1) - bins.slice(0, 0, kPitchBins)).unsqueeze(2);
    const Tensor partials = bins.slice(0, 1, kPartials + 1);
    const auto teeth = [&](double shift) {
      return (1 - (above_FP1 - kBinsPerOctave * (partials + shift).log2()).abs()).relu();
    };
    return ((teeth(0) - (teeth(-0.5) + teeth(0.5)) / 2) * torch::pow(kPartialDecay, partials - 1)).sum(2);
  }

  Tensor bins_;
};

class Baseline final : public Network {
 public:
  Baseline()
      : onsets_(register_module("onsets", std::make_shared<OnsetCnn>())),
        tracker_(register_module("tracker", std::make_shared<PitchTracker>())) {}

  Context context() const override { return {OnsetCnn::kRadius, OnsetCnn::kRadius}; }
  Context trimmed() const override { return context(); }

  Prediction forward(const Tensor& frames_BTF) override {
    const Tensor centres = frames_BTF.slice(1, OnsetCnn::kRadius, -OnsetCnn::kRadius);
    const Tensor energy_db = 10 * centres.square().sum(2).clamp_min(1e-10).log10();
    const Tensor silence = (kSilenceDb - energy_db) / kDbPerLogit;
    const PitchTracker::Track pitch = tracker_->forward(centres);
    const Tensor onset = onsets_->forward(frames_BTF, dropout);
    return {torch::stack({onset, silence, pitch.bin_BT, pitch.confidence_BT, torch::zeros_like(silence)}, 2),
            pitch.salience_BTF.log_softmax(2)};
  }

 private:
  /// What a silence threshold of 0.5 means: about 30 dB below the loudest frame of a voice whose peak is 1.
  static constexpr double kSilenceDb = -10;
  static constexpr double kDbPerLogit = 5;

  std::shared_ptr<OnsetCnn> onsets_;
  std::shared_ptr<PitchTracker> tracker_;
};

}  // namespace

std::shared_ptr<Network> make_baseline(Checkpoint& checkpoint) {
  if (checkpoint.head != Head::kCurve) fail("baseline's head must be curve");
  if (!checkpoint.hyperparameters.empty()) fail("baseline has no settings");
  return std::make_shared<Baseline>();
}

}  // namespace neume
