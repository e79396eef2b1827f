#pragma once

#include <memory>
#include <string>

namespace neume {

/// A progress bar with the time left, on standard error, and only if that is a terminal. It appears after half a
/// second, so quick jobs print nothing, and it is erased at the end. Any thread may call it.
class Progress {
 public:
  explicit Progress(std::string label);
  ~Progress();

  /// `fraction` runs from 0 to 1. `note`, such as a loss, is shown beside the label.
  void update(double fraction, const std::string& note = {});
  /// Writes a line to standard error, terminal or not, above the bar.
  void print(const std::string& line);
  void erase();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace neume
