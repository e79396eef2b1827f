#include <memory>

#include "audio/voice.h"
#include "audio/writer.h"
#include "base/error.h"
#include "cli/command.h"
#include "notes/text.h"

namespace neume::cli {

Action demo_command(CLI::App& app) {
  const auto output = std::make_shared<std::string>();
  app.add_option("-o,--output", *output, "The WAV file to write")->required();
  app.footer("Example:\n  neume demo -o tune.wav");
  return [output] {
    if (!lower_case(*output).ends_with(".wav")) fail<UsageError>("{}: give -o a name that ends in .wav", *output);
    write_audio(*output, sing(demo_tune(), kDemoLengthS));
    return kSuccess;
  };
}

}  // namespace neume::cli
