#pragma once

#include <vector>

namespace neume {

/// The tempo of a file that states none, in quarter notes a minute.
inline constexpr double kDefaultBpm = 120;

/// A place in the music, and when it comes. The tempo is steady from one anchor to the next.
struct Anchor {
  double quarters = 0;
  double time_s = 0;

  bool operator==(const Anchor&) const = default;
};

/// Seconds to quarter notes from a bar line, and back.
class Timeline {
 public:
  /// `map` rises in both members, and may count quarters from anywhere. `tempo_bpm` holds outside it.
  Timeline(double tempo_bpm, double downbeat_s, std::vector<Anchor> map = {});

  double quarters(double time_s) const;
  double seconds(double quarters) const;
  /// Never empty.
  const std::vector<Anchor>& anchors() const { return anchors_; }

 private:
  double convert(double value, double Anchor::* from, double Anchor::* to, double outer_slope) const;

  double quarter_s_;
  std::vector<Anchor> anchors_;
};

/// The tempo that holds for the longest time in a map of two anchors or more.
double prevailing_bpm(const std::vector<Anchor>& map);

}  // namespace neume
