#include <cstdio>

#include "audio/reader.h"
#include "infer/unvoiced.h"
#include "models/mfcc.h"
#include "models/weights.h"

/// Writes a recording's "features", and the "log_odds" that the paper's classifier gives it, to a safetensors file.
int main(int argc, char** argv) try {
  using namespace neume;
  if (argc != 4) throw UsageError("usage: run_mfcc AUDIO DEVICE ARRAYS");
  AudioReader reader(argv[1], {.sample_rate_hz = kUnvoicedRateHz});
  const torch::Device device(argv[2]);
  const UnvoicedClassifier classifier(read_checkpoint(find_checkpoint("unvoiced-paper")), argv[2], 1);
  const std::vector<float> log_odds = classifier.log_odds(argv[1], -1, nullptr);
  const Array features = to_array(mfcc_features(std::bind_front(&AudioReader::read, &reader), kUnvoicedRateHz, device));
  write_safetensors(argv[3], {{{"features", features}, {"log_odds", {{std::ssize(log_odds)}, log_odds}}}},
                    Storage::kFloat32);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
