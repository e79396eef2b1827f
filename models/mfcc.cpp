#include "models/mfcc.h"

#include <numbers>

namespace neume {
namespace {

using torch::Tensor;

constexpr std::int64_t kDeltaRadius = 4;

/// The derivative of that order, 1 or 2, of a polynomial of that order fitted to the nearest nine frames.
Tensor delta_of(const Tensor& cepstra_TC, int order) {
  const std::int64_t fitted = cepstra_TC.size(0) - 2 * kDeltaRadius;
  if (fitted <= 0) return torch::zeros_like(cepstra_TC);
  Tensor shape = torch::arange(-kDeltaRadius, kDeltaRadius + 1, torch::kDouble).pow(order);
  shape -= shape.mean();
  const Tensor taps = order * shape / shape.square().sum();
  const Tensor middle = torch::zeros({fitted, kCepstra}, cepstra_TC.options());
  for (std::int64_t k = 0; k < taps.size(0); ++k) middle.add_(cepstra_TC.narrow(0, k, fitted), taps[k].item());
  return torch::cat({middle[0].expand({kDeltaRadius, -1}), middle, middle[-1].expand({kDeltaRadius, -1})});
}

}  // namespace

Tensor cepstral_basis() {
  const Tensor bands_M1 = (torch::arange(kMfccMel.bands, torch::kDouble).unsqueeze(1) + 0.5) / kMfccMel.bands;
  const Tensor cosines = torch::cos(std::numbers::pi * bands_M1 * torch::arange(kCepstra));
  return (cosines / cosines.norm(2, 0)).to(torch::kFloat);
}

Tensor mfcc_features(const SampleSource& samples, int rate_hz, torch::Device device) {
  static const MelBank bank(kMfccMel);
  std::vector<Tensor> blocks = mel_blocks(samples, rate_hz, bank, device);
  const Tensor basis = cepstral_basis().to(device);
  for (Tensor& bands : blocks) bands = bands.mm(basis);
  const Tensor cepstra_TC = torch::cat(blocks);
  return torch::cat({cepstra_TC, delta_of(cepstra_TC, 1), delta_of(cepstra_TC, 2)}, 1);
}

}  // namespace neume
