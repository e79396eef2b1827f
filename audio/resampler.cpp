#include "audio/resampler.h"

#include <soxr.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"

namespace neume {
namespace {

soxr_t create(int from_hz, int to_hz) {
  // soxr sets up tables that all resamplers share, and guards them only when it is built with OpenMP.
  static std::mutex creating;
  const std::scoped_lock lock(creating);
  soxr_error_t error = nullptr;
  soxr_t resampler = soxr_create(from_hz, to_hz, 1, &error, nullptr, nullptr, nullptr);
  if (error != nullptr) fail("cannot resample from {} Hz to {} Hz: {}", from_hz, to_hz, error);
  return resampler;
}

}  // namespace

Resampler::Resampler(int from_hz, int to_hz, int needed_hz)
    : from_hz_(from_hz),
      to_hz_(to_hz),
      filter_(ShortFilter::design(from_hz, to_hz, needed_hz)),
      soxr_(filter_ ? nullptr : create(from_hz, to_hz), soxr_delete) {}

std::span<const float> Resampler::push(std::span<const float> samples) {
  if (samples.empty()) return {};
  const std::size_t count = process(samples);
  return std::span(output_).first(count);
}

std::span<const float> Resampler::finish() {
  const std::size_t count = owed();
  if (count == 0) return {};
  const std::size_t flushed = process({});
  std::fill(output_.begin() + static_cast<std::ptrdiff_t>(flushed), output_.end(), 0.0F);
  return std::span(output_).first(count);
}

std::size_t Resampler::owed() const { return (taken_ * to_hz_ + from_hz_ - 1) / from_hz_ - given_; }

std::size_t Resampler::process(std::span<const float> samples) {
  taken_ += std::ssize(samples);
  const std::size_t room = owed();
  if (output_.size() < room) output_.resize(room);
  std::size_t count = 0;
  if (filter_) {
    count = filter_->process(samples, std::span(output_).first(room));
  } else if (const soxr_error_t error =
                 soxr_process(soxr_.get(), samples.data(), samples.size(), nullptr, output_.data(), room, &count)) {
    fail("cannot resample: {}", error);
  }
  given_ += static_cast<std::int64_t>(count);
  return count;
}

}  // namespace neume
