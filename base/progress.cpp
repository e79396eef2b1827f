#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <mutex>
#include <optional>
#include <sstream>
#include <utility>

namespace neume {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kEraseLine = "\r\033[K";

/// The bar is drawn into a string: on a stream of its own, indicators pads each line to the width of standard output.
std::string bar_text(double fraction) {
  std::ostringstream text;
  indicators::ProgressBar bar(indicators::option::BarWidth{24}, indicators::option::ShowPercentage{true},
                              indicators::option::Stream{text});
  bar.set_progress(static_cast<std::size_t>(100 * fraction));
  const std::string line = text.str();
  const std::size_t start = line.find('[');
  return line.substr(start, line.find('%') + 1 - start);
}

}  // namespace

struct Progress::State {
  void erase() {
    if (std::exchange(drawn, false)) std::cerr << kEraseLine;
  }

  std::string label;
  bool terminal = isatty(STDERR_FILENO) != 0;
  bool drawn = false;
  Clock::time_point next_draw = Clock::now() + 500ms;
  /// Time left is reckoned from the first update, so a job that resumes part of the way through gets it right.
  std::optional<std::pair<Clock::time_point, double>> first;
  std::mutex mutex;
};

Progress::Progress(std::string label) : state_(std::make_unique<State>(std::move(label))) {}

Progress::~Progress() { state_->erase(); }

void Progress::update(double fraction, const std::string& note) {
  if (!state_->terminal) return;
  const std::scoped_lock lock(state_->mutex);
  const auto now = Clock::now();
  fraction = fraction > 0 ? std::min(fraction, 1.0) : 0;
  if (!state_->first) state_->first.emplace(now, fraction);
  if (now < state_->next_draw) return;
  state_->next_draw = now + 100ms;
  std::string line = fmt::format("{} {}", state_->label, bar_text(fraction));
  if (const auto [then, fraction_then] = *state_->first; fraction > fraction_then) {
    const double spent_s = std::chrono::duration<double>(now - then).count();
    const auto left_s = static_cast<long long>(spent_s * (1 - fraction) / (fraction - fraction_then));
    line += fmt::format(" {}:{:02} left", left_s / 60, left_s % 60);
  }
  // Wrapping is off while the line is written, or a narrow terminal would scroll.
  std::cerr << fmt::format("{}\033[?7l{} {}\033[?7h", kEraseLine, line, note);
  state_->drawn = true;
}

void Progress::erase() {
  const std::scoped_lock lock(state_->mutex);
  state_->erase();
}

void Progress::print(const std::string& line) {
  const std::scoped_lock lock(state_->mutex);
  state_->erase();
  std::cerr << line + '\n';
}

}  // namespace neume
