#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/grid.h"
#include "cli/command.h"
#include "neume/stream.h"
#include "notes/text.h"

namespace neume::cli {
namespace {

struct LiveArguments {
  int rate_hz = kSampleRateHz;
  std::string model = kDefaultLiveModel;
  StreamOptions options;
};

volatile std::sig_atomic_t interrupted = 0;

/// Lets Ctrl-C end the input, so that the last notes are still reported.
void end_input_on_interrupt() {
  if (std::signal(SIGINT, SIG_IGN) == SIG_IGN) return;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

void print_events(const std::vector<NoteEvent>& events) {
  for (const auto& [kind, note] : events) {
    const std::string onset = format_number(note.onset_s, 6);
    const std::string pitch = format_number(note.pitch_midi, 4);
    print(
        kind == NoteEvent::Kind::kStart
            ? fmt::format("{{\"event\": \"start\", \"onset\": {}, \"pitch\": {}}}\n", onset, pitch)
            : fmt::format("{{\"event\": \"end\", \"onset\": {}, \"offset\": {}, \"pitch\": {}, \"confidence\": {}}}\n",
                          onset, format_number(note.offset_s, 6), pitch, format_number(note.confidence, 4)));
  }
}

/// Gives the stream whatever has arrived, until the input ends. Returns why it ended badly, or nothing if it did not.
std::string listen_to_input(Stream& stream) {
  std::vector<float> samples(1 << 14);
  char* bytes = reinterpret_cast<char*>(samples.data());
  std::size_t held = 0;
  while (interrupted == 0) {
    const ssize_t count = read(STDIN_FILENO, bytes + held, samples.size() * sizeof(float) - held);
    if (count == 0) return held == 0 ? "" : "it ends within a sample; give raw mono float32";
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return std::generic_category().message(errno);
    held += count;
    const std::size_t whole = held / sizeof(float);
    std::vector<NoteEvent> events;
    try {
      events = stream.push(std::span(samples).first(whole));
    } catch (const Error& error) {
      return fmt::format("{}; give raw mono float32, with no header", error.what());
    }
    print_events(events);
    held %= sizeof(float);
    std::memmove(bytes, bytes + whole * sizeof(float), held);
  }
  return "";
}

int live(const LiveArguments& arguments) {
  if (isatty(STDIN_FILENO) != 0) fail<UsageError>("pipe raw mono float32 samples in; see neume live --help");
  Stream stream(arguments.rate_hz, arguments.model, arguments.options);
  end_input_on_interrupt();
  const std::string failure = listen_to_input(stream);
  print_events(stream.finish());
  if (!failure.empty()) fail("standard input: {}", failure);
  return kSuccess;
}

}  // namespace

Action live_command(CLI::App& app) {
  const auto arguments = std::make_shared<LiveArguments>();
  StreamOptions& options = arguments->options;
  app.add_option("--rate", arguments->rate_hz, "The input's sample rate")->type_name("HZ")->capture_default_str();
  app.add_option("--model", arguments->model, "A shipped model or a checkpoint file")->capture_default_str();
  app.add_option("--onset-threshold", options.onset_threshold, "0 to 1; lower finds more notes (default: the model's)");
  app.add_option("--silence-threshold", options.silence_threshold,
                 "0 to 1; lower ends notes sooner (default: the model's)");
  app.footer(
      "Reads raw mono float32 from standard input, and prints a JSON line as each note\n"
      "starts and another as it ends.\n\n"
      "Examples:\n"
      "  arecord -q -t raw -f FLOAT_LE -c 1 -r 44100 -F 10000 | neume live\n"
      "  sox -q --buffer 1024 -d -t f32 -c 1 -r 48000 - | neume live --rate 48000");
  return [arguments] { return live(*arguments); };
}

}  // namespace neume::cli
