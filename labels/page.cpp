#include "labels/page.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "infer/pipeline.h"
#include "labels/listening.h"
#include "labels/matching.h"
#include "labels/page_source.h"
#include "labels/partials.h"

namespace neume {
namespace {

constexpr int kPageRateHz = 22050;
constexpr int kTraceStride = 2;

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - i);
    std::uint32_t bits = 0;
    for (std::size_t j = 0; j < count; ++j) bits |= static_cast<std::uint8_t>(bytes[i + j]) << (16 - 8 * j);
    for (std::size_t j = 0; j < 4; ++j) text += j <= count ? kDigits[(bits >> (18 - 6 * j)) & 63] : '=';
  }
  return text;
}

char byte_of(double value) { return static_cast<char>(std::lround(std::clamp(value, 0.0, 255.0))); }

void check_page_length(const std::filesystem::path& audio, double length_s) {
  if (length_s > kLongestPageS) {
    fail("{}: is longer than the {} minutes that a page holds; cut it into parts", audio.string(), kLongestPageS / 60);
  }
}

/// Keeps the first `bins` of each CQT frame, in half decibels from -90 dB.
class PictureSink : public Sink<float> {
 public:
  PictureSink(std::size_t bins, float gain, std::string& picture) : bins_(bins), gain_(gain), picture_(picture) {}

  void push(std::span<const float> values) override {
    for (; !values.empty(); values = values.subspan(kBins)) {
      for (const float value : values.first(bins_)) picture_ += byte_of(180 + 40 * std::log10(gain_ * value + 1e-9F));
    }
  }
  void finish() override {}

 private:
  std::size_t bins_;
  float gain_;
  std::string& picture_;
};

/// The CQT, up to the second harmonic of the highest note.
nlohmann::json picture_of(const PageContent& content, float gain) {
  double top_midi = 72;
  for (const Note& note : content.notes) top_midi = std::max(top_midi, note.pitch_midi + 15);
  const int bins = std::min(kBins, static_cast<int>(top_midi - kLowestMidi) * kBinsPerSemitone);
  std::string picture;
  Pipeline({}, {}, 1).run({.sources = {{content.audio}}, .channel = content.channel},
                          [&](std::size_t) { return std::make_unique<PictureSink>(bins, gain, picture); });
  return {{"bins", bins}, {"lowest", kLowestMidi}, {"perSemitone", kBinsPerSemitone}, {"bytes", base64_of(picture)}};
}

/// For each note, its two partials around its onset, scaled alike. `tops` is their peak, beside the median note's.
nlohmann::json partials_of(const PageContent& content) {
  constexpr std::size_t kPoints = 2 * kTraceReach / kTraceStride + 1;
  std::vector<Note> notes = moved_by(content.notes, content.audit != nullptr ? content.audit->shift_s : 0);
  std::string bytes(notes.size() * 2 * kPoints, '\0');
  std::vector<double> tops(notes.size()), pitches(notes.size());
  std::ranges::transform(notes, pitches.begin(), sharp_partial, &Note::pitch_midi);
  AudioReader reader(content.audio, {.sample_rate_hz = Spectrum::kRateHz, .channel = content.channel});
  const Levels levels = scan_notes(reader, notes, [&](Spectrum& spectrum, std::size_t i) {
    const std::array traces{read_trace(spectrum, pitches[i], notes[i].onset_s),
                            read_trace(spectrum, pitches[i] + 12, notes[i].onset_s)};
    tops[i] = std::max({std::ranges::max(traces[0]), std::ranges::max(traces[1]), 1e-9F});
    for (std::size_t j = 0; j < 2 * kPoints; ++j) {
      bytes[i * 2 * kPoints + j] = byte_of(255 * traces[j / kPoints][j % kPoints * kTraceStride] / tops[i]);
    }
  });
  for (double& top : tops) top = std::round(1000 * top / std::max(levels.note, 1e-6F)) / 1000;
  return {{"points", kPoints},
          {"step", kTraceStride * Spectrum::kGridS},
          {"pitches", pitches},
          {"tops", tops},
          {"bytes", base64_of(bytes)}};
}

nlohmann::json findings_of(const Audit& audit) {
  auto findings = nlohmann::json::array();
  if (audit.shift_s != 0) findings.push_back({{"kind", "shift"}, {"move", audit.shift_s}});
  for (std::size_t i = 0; i < audit.verdicts.size(); ++i) {
    const auto& [start, move_s, octaves] = audit.verdicts[i];
    if (start == Verdict::Start::kDeviated) findings.push_back({{"kind", "deviated"}, {"note", i}, {"move", move_s}});
    if (start == Verdict::Start::kUnplayed) findings.push_back({{"kind", "unplayed"}, {"note", i}});
    if (start == Verdict::Start::kSlow) findings.push_back({{"kind", "slow"}, {"note", i}});
    if (octaves != 0) findings.push_back({{"kind", "octave"}, {"note", i}, {"octaves", octaves}});
  }
  return findings;
}

}  // namespace

void check_fits_page(const std::filesystem::path& audio) {
  check_rereadable(audio);
  // The length is only a guess where the file does not give it.
  check_page_length(audio, AudioReader(audio).expected_s() / 2);
}

std::string format_page(const PageContent& content) {
  check_fits_page(content.audio);
  AudioReader reader(content.audio, {.sample_rate_hz = kPageRateHz, .channel = content.channel, .will_rewind = true});
  const ListeningSurvey survey = survey_for_listening(reader);
  const double length_s = static_cast<double>(survey.samples) / kPageRateHz;
  check_page_length(content.audio, length_s);
  const auto louder = [&](std::span<float> samples) {
    const std::size_t count = reader.read(samples);
    for (float& sample : samples.first(count)) sample *= survey.gain;
    return count;
  };

  nlohmann::json data{{"title", content.title},
                      {"length", length_s},
                      {"frame", kFrameS},
                      {"rate", kPageRateHz},
                      {"notes", nlohmann::json::array()},
                      {"curveStart", content.pitch_curve.empty() ? 0 : content.pitch_curve.front().time_s},
                      {"curve", nlohmann::json::array()}};
  data["picture"] = picture_of(content, survey.gain);
  data["partials"] = partials_of(content);
  data["sound"] = base64_of(encode_mp3(louder, kPageRateHz));
  if (content.audit != nullptr) data["findings"] = findings_of(*content.audit);
  for (const Note& note : content.notes) data["notes"].push_back({note.onset_s, note.offset_s, note.pitch_midi});
  for (const PitchPoint& point : content.pitch_curve) data["curve"].push_back(std::lround(100 * point.pitch_midi));

  // Users' text reaches the page through this JSON alone, and without a `<` it cannot end its element.
  std::string page(kPageBeforeData);
  for (const char c : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
    c == '<' ? page += "\\u003c" : page += c;
  }
  return page += kPageAfterData;
}

}  // namespace neume
