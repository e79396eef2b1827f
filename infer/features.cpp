#include "infer/features.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "base/npy.h"
#include "infer/chunker.h"
#include "infer/collector.h"
#include "infer/pipeline.h"

namespace neume {
namespace {

/// Writes rows of `kBins` floats as they come, and their number at the end.
class NpySink : public Sink<float> {
 public:
  explicit NpySink(const std::filesystem::path& path)
      : path_(path), file_(path), out_(file_.temporary(), std::ios::binary) {
    out_ << npy_header(rows_, kBins);
  }

  void push(std::span<const float> values) override {
    out_.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
    check();
    rows_ += values.size() / kBins;
  }

  void finish() override {
    out_.seekp(0) << npy_header(rows_, kBins);
    out_.close();
    check();
    file_.commit();
  }

 private:
  void check() const {
    if (!out_) fail_to_write(path_.string());
  }

  std::filesystem::path path_;
  WholeFile file_;
  std::ofstream out_;
  std::size_t rows_ = 0;
};

}  // namespace

std::vector<float> cqt_frames(std::span<const float> samples, const Device& device, Cqt::Output output) {
  AudioReader reader(samples, kSampleRateHz);
  return cqt_frames(reader, device, output);
}

std::vector<float> cqt_frames(AudioReader& reader, const Device& device, Cqt::Output output) {
  constexpr double kMaxReservedS = 1200;  // A header can claim any length.
  const std::int64_t most_rows = device.is_cuda() ? 2048 : 512;
  const Stages stages{.cqt = output};
  const double expected_s = reader.expected_s() > 0 ? std::min(reader.expected_s(), kMaxReservedS) : kMaxReservedS;
  const auto frames = static_cast<std::int64_t>(expected_s / kFrameS) + 2;
  const std::int64_t rows = std::min(most_rows, frames + 2 * halo_for({}, false).total());
  Lane lane(stages, device, rows, device.is_cuda());
  Tape tape(device, rows, stages.width());
  Chunker chunker(reader, {}, lane.halo(), false);
  std::vector<float> values;
  values.reserve(frames * stages.width());
  for (Chunk chunk; !chunk.last; tape.clear()) {
    chunk = chunker.cut(tape);
    lane.run(tape);
    const auto outputs = tape.outputs(chunk.first_row, chunk.frames.size());
    values.append_range(outputs);
  }
  return values;
}

std::vector<std::vector<float>> features_of(const Job& job, DeviceChoice device, int threads) {
  std::vector<std::vector<float>> results(job.sources.size());
  Pipeline({}, device, threads).run(job, [&](std::size_t index) {
    return std::make_unique<Collector<float>>(results[index]);
  });
  return results;
}

void write_features(const Job& job, std::span<const std::filesystem::path> outputs, DeviceChoice device, int threads) {
  Pipeline({}, device, threads).run(job, [&](std::size_t index) { return std::make_unique<NpySink>(outputs[index]); });
}

}  // namespace neume
