#include "audio/replay.h"

#include <algorithm>

#include "base/error.h"

namespace neume {

void Replay::keep(std::span<const float> samples) {
  if (!keeping_ || samples.empty()) return;
  kept_ += samples.size();
  if (kept_ * sizeof(float) > kMaxBytes) return abandon();
  try {
    if (!file_) file_ = unnamed_file();
  } catch (const std::runtime_error&) {
    return abandon();  // Decoding twice needs no temporary folder.
  }
  if (std::fwrite(samples.data(), sizeof(float), samples.size(), file_.get()) != samples.size()) abandon();
}

void Replay::abandon() {
  if (keeping_) file_.reset();
  keeping_ = false;
}

bool Replay::rewind() {
  unread_ = 0;
  if (!file_) return false;
  const bool whole = keeping_ && std::fseek(file_.get(), 0, SEEK_SET) == 0;
  keeping_ = false;
  if (whole) unread_ = kept_;
  return whole;
}

std::size_t Replay::read(std::span<float> samples) {
  const std::size_t count = std::min(samples.size(), unread_);
  if (count > 0 && std::fread(samples.data(), sizeof(float), count, file_.get()) != count) {
    fail("cannot read its samples back from the temporary folder");
  }
  unread_ -= count;
  return count;
}

}  // namespace neume
