#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "infer/device_choice.h"
#include "infer/job.h"
#include "kernels/cqt.h"

namespace neume {

class AudioReader;

/// Every CQT frame of mono `samples` at `kSampleRateHz`, at the level they have: [frame_count(samples.size()), kBins],
/// with a last axis of 2 if complex.
std::vector<float> cqt_frames(std::span<const float> samples, const Device& device,
                              Cqt::Output output = Cqt::Output::kMagnitude);

/// The same of all that `reader` holds.
std::vector<float> cqt_frames(AudioReader& reader, const Device& device, Cqt::Output output = Cqt::Output::kMagnitude);

/// The same magnitudes of each recording of `job`.
std::vector<std::vector<float>> features_of(const Job& job, DeviceChoice device = {}, int threads = 0);

/// Streams the same magnitudes of each recording of `job` into the file of `outputs` with its index, in NumPy's format.
void write_features(const Job& job, std::span<const std::filesystem::path> outputs, DeviceChoice device = {},
                    int threads = 0);

}  // namespace neume
