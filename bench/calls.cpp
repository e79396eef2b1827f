// The C++ side of the row `commands`; bench/calls.py is the same in Python. It prints how long the work took.

#include <chrono>
#include <cstdio>
#include <fstream>

#include "neume/note_file.h"
#include "neume/stream.h"
#include "neume/transcriber.h"

namespace {

namespace fs = std::filesystem;

void transcribe(const std::vector<fs::path>& files, const fs::path& folder, int threads) {
  const neume::Transcriber transcriber(neume::kDefaultModel, {.threads = threads});
  transcriber.transcribe_all(files, {}, [&](std::size_t index, const neume::Transcription& result) {
    if (!result.error.empty()) throw neume::Error(result.error);
    neume::save_notes(folder / files[index].filename().replace_extension(".mid"), result.notes);
  });
}

void live(const fs::path& file) {
  neume::Stream stream(44100);
  std::ifstream in(file, std::ios::binary);
  std::vector<float> block(1 << 14);
  while (const std::size_t bytes = in.read(reinterpret_cast<char*>(block.data()), 1 << 16).gcount()) {
    stream.push(std::span(block).first(bytes / sizeof(float)));
  }
  stream.finish();
}

void convert(const fs::path& file, const fs::path& folder) {
  neume::save_notes(folder / "score.musicxml", neume::load_notes(file), {.find_tempo = true});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw neume::UsageError("usage: neume_calls transcribe|live|convert THREADS FOLDER FILE...");
  const std::string command = argv[1];
  const std::vector<fs::path> files(argv + 4, argv + argc);
  const auto start = std::chrono::steady_clock::now();
  if (command == "transcribe") {
    transcribe(files, argv[3], std::stoi(argv[2]));
  } else if (command == "live") {
    live(files[0]);
  } else {
    convert(files[0], argv[3]);
  }
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "neume_calls: %s\n", error.what());
  return 1;
}
