#include "kernels/cqt.h"

#include "kernels/cqt_backend.h"
#include "kernels/cqt_cpu.h"
#include "kernels/cqt_cuda.h"
#include "kernels/shapes.h"

namespace neume {
namespace {

std::unique_ptr<Cqt::Backend> make_backend(const Device& device, [[maybe_unused]] std::size_t max_rows,
                                           Cqt::Output output) {
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) return cuda::make_cqt(device, max_rows, output);
  }
  return cpu::make_cqt(device, output);
}

}  // namespace

Cqt::Cqt(const Device& device, std::size_t max_rows, Output output)
    : max_rows_(max_rows), output_(output), backend_(make_backend(device, max_rows, output)) {}

Cqt::~Cqt() = default;

void Cqt::operator()(std::span<const float> samples, std::span<const float> gains, std::span<float> frames) {
  const std::size_t rows = gains.size();
  if (rows > max_rows_) fail("Cqt: {} rows were given, but it was built for {}", rows, max_rows_);
  check_size("Cqt: samples", samples.size(), rows * kHopSamples);
  check_size("Cqt: frames", frames.size(), rows * kBins * (output_ == Output::kComplex ? 2 : 1));
  if (rows > 0) backend_->run(samples, gains, frames);
}

}  // namespace neume
