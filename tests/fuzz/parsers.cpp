// libFuzzer's way into the parser that NEUME_PARSER names. Whatever the bytes, it must give a result or an `Error`.

#include <cstdint>
#include <cstdlib>
#include <functional>

#include "audio/containers.h"
#include "audio/decoder.h"
#include "base/error.h"
#include "base/files.h"
#include "base/npy.h"
#include "infer/engines.h"
#include "notes/segments.h"
#include "notes/unvoiced_frames.h"
#include "train/label_files.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

void attempt(const std::function<void()>& work) try {
  work();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
}

/// What was read goes on to every writer.
void fuzz_notes(const fs::path& path) {
  attempt([&] { read_segments(path); });
  attempt([&] { read_songs(path, {.columns = "_,onset,duration,hz"}); });
  attempt([&] { read_songs(path, {.track = "1"}); });
  attempt([&] {
    const std::vector<Song> songs = read_songs(path);
    for (const auto& named : kNoteFormats) attempt([&] { format_songs(songs, named.second); });
  });
}

void fuzz_set_labels(const fs::path& path, LabelFormat format) {
  attempt([&] { read_labelled_songs(path, {.notes_format = format}); });
}

void fuzz_table(const fs::path& path) {
  fuzz_notes(path);
  fuzz_set_labels(path, LabelFormat::kIsmir2014);
  fuzz_set_labels(path, LabelFormat::kTonas);
  attempt([&] { read_frame_pitch(path); });
  attempt([&] { read_unvoiced_frames(path); });
}

void fuzz_json(const fs::path& path) {
  fuzz_notes(path);
  fuzz_set_labels(path, LabelFormat::kDali);
}

void fuzz_arrays(const fs::path& path) {
  attempt([&] { read_npy_matrix(path); });
  attempt([&] { make_fused_model(read_checkpoint(path), {.device = Device::cpu(1), .max_rows = 512}); });
}

void fuzz_config(const fs::path& path) {
  attempt([&] { load_config(path); });
}

void fuzz_containers(const fs::path& path) {
  const InputFile file(path);
  attempt([&] { stops_early(file); });
  attempt([&] { has_many_ogg_streams(file); });
  attempt([&] { wav_lacks_length(file, 44); });
  attempt([&] { open_sndfile(file); });
  attempt([&] { open_mp3(file); });
}

/// By the extension that the input is given.
constexpr Names<void (*)(const fs::path&), 8> kParsers = {{{"csv", fuzz_table},
                                                           {"json", fuzz_json},
                                                           {"mid", fuzz_notes},
                                                           {"musicxml", fuzz_notes},
                                                           {"txt", fuzz_notes},
                                                           {"safetensors", fuzz_arrays},
                                                           {"yaml", fuzz_config},
                                                           {"wav", fuzz_containers}}};

}  // namespace
}  // namespace neume

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer sets the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const char* const name = std::getenv("NEUME_PARSER");
  static const auto parse = neume::value_named(neume::kParsers, name != nullptr ? name : "", "NEUME_PARSER");
  const std::filesystem::path path = fmt::format("input.{}", name);
  neume::write_file(path, {reinterpret_cast<const char*>(bytes), count});
  parse(path);
  return 0;
}
