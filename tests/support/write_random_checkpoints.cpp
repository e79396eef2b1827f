#include <cstdio>

#include "tests/support/random_checkpoint.h"

/// Writes an untrained checkpoint of each architecture into a folder. Their thresholds make a note of every onset peak.
int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: write_random_checkpoints FOLDER");
  for (neume::Checkpoint checkpoint : {neume::random_harmonic(), neume::random_efficientnet()}) {
    checkpoint.decoder.onset_threshold = 0;
    checkpoint.decoder.silence_threshold = 1;
    neume::write_checkpoint(std::filesystem::path(argv[1]) / (checkpoint.architecture + ".safetensors"), checkpoint);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
