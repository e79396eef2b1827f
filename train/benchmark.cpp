#include "train/benchmark.h"

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/grid.h"
#include "infer/frame_finder.h"
#include "labels/mismatch.h"
#include "notes/text.h"
#include "train/outside_outputs.h"
#include "train/paper_figures.h"
#include "train/published_sets.h"
#include "train/separated_sets.h"

namespace neume {
namespace {

using nlohmann::ordered_json;

Figure figure_of(const std::vector<double>& values) {
  return {std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), bootstrap_interval(values)};
}

double notes_per_minute(const HeardSet& heard, const DecoderOptions& decoder) {
  double notes = 0, minutes = 0;
  for (const auto& frames : heard.frames) {
    notes += static_cast<double>(decode_notes(frames, decoder).size());
    minutes += static_cast<double>(frames.size()) * kFrameS / 60;
  }
  return notes / minutes;
}

Report score_set(const HeardSet& heard, const DecoderOptions& decoder) {
  std::vector<Song> references, estimates;
  std::vector<std::string> mismatches;
  for (const Recording& recording : heard.recordings.present) {
    estimates.push_back({recording.id, heard.estimate(references.size(), decoder)});
    references.push_back({recording.id, recording.notes});
    for (const std::string& mismatch : find_mismatches(recording.notes, estimates.back().notes)) {
      mismatches.push_back(fmt::format("song {}: {}", in_quotes(recording.id), mismatch));
    }
  }
  Report report = score_songs(references, estimates);
  report.warnings.append_range(mismatches);
  return report;
}

SetResult result_of(const HeardSet& heard, const DecoderOptions& decoder, const std::string& model) {
  const DataSet& set = *heard.set;
  SetResult result{set.name,
                   &set,
                   heard.split,
                   is_published_split(set, heard.split, heard.recordings),
                   heard.recordings.missing,
                   score_set(heard, decoder)};
  auto& conditions =
      result.report.conditions = {{"model", model}, {"split", std::string(name_of(kSplits, heard.split))}};
  if (!names_outputs(model)) {
    conditions.emplace_back("audio",
                            set.audio + (set.separate.wanted() ? ", separated by " + describe(set.separate) : ""));
  }
  conditions.emplace_back("label shift", fmt::format("{:+g} ms", 1000 * set.shift_s));
  conditions.emplace_back("estimate shift", fmt::format("{:+g} ms", 1000 * decoder.shift_s));
  if (!heard.frames.empty()) {
    conditions.emplace_back("thresholds", fmt::format("onset {:.2f} and silence {:.2f}", decoder.onset_threshold,
                                                      decoder.silence_threshold));
    conditions.emplace_back("pitch", name_of(kPitches, set.pitch));
  }
  for (std::size_t metric = 0; metric < kMetricNames.size(); ++metric) {
    std::vector<double> values;
    values.reserve(result.report.songs.size());
    for (const SongScores& song : result.report.songs) values.push_back(song.scores[metric].f1);
    result.f1[metric] = figure_of(values);
  }
  return result;
}

std::optional<PairedTest> pair_up(const Report& first, const Report& second) {
  std::map<std::string_view, const SongScores*> others;
  for (const SongScores& song : second.songs) others[song.id] = &song;
  PairedTest test;
  for (std::size_t metric = 0; metric < kMetricNames.size(); ++metric) {
    std::vector<double> other_f1, gains;
    for (const SongScores& song : first.songs) {
      if (!others.contains(song.id)) continue;
      other_f1.push_back(others.at(song.id)->scores[metric].f1);
      gains.push_back(song.scores[metric].f1 - other_f1.back());
    }
    if (gains.empty()) return std::nullopt;
    test.songs = gains.size();
    test.other_f1[metric] = figure_of(other_f1);
    test.gain[metric] = figure_of(gains);
    test.p_value[metric] = paired_p_value(gains);
  }
  return test;
}

void add_split(Benchmark& benchmark, const BenchmarkRequest& request, const Config& config, Split split) {
  auto [decoder, sets] = hear_model(request.model, config, split, Scope::kAll);
  decoder.onset_threshold = request.onset_threshold.value_or(decoder.onset_threshold);
  decoder.silence_threshold = request.silence_threshold.value_or(decoder.silence_threshold);
  decoder.shift_s = request.shift_s.value_or(decoder.shift_s);
  const Hearing other =
      request.against.empty() ? Hearing() : hear_model(request.against, config, split, Scope::kSinging);

  const std::string_view split_name = name_of(kSplits, split);
  const std::string suffix = split_name == request.split ? "" : fmt::format(" ({})", split_name);
  for (const HeardSet& heard : sets) {
    if (!heard.set->singing) {
      benchmark.notes_per_minute.emplace_back(heard.set->name + suffix, notes_per_minute(heard, decoder));
      continue;
    }
    SetResult& result = benchmark.sets.emplace_back(result_of(heard, decoder, request.model));
    result.name += suffix;
    if (const auto same = std::ranges::find(other.sets, heard.set, &HeardSet::set); same != other.sets.end()) {
      result.paired = pair_up(result.report, score_set(*same, other.decoder));
    }
  }
  for (const DataSet& set : config.sets) {
    if (published_songs(set, split) > 0 && std::ranges::count(sets, &set, &HeardSet::set) == 0) {
      benchmark.absent.push_back(set.name + suffix);
    }
  }
}

ordered_json json_of(const std::optional<Interval>& interval) {
  return interval ? ordered_json{interval->low, interval->high} : ordered_json();
}

ordered_json json_of(const SetResult& result, const std::string& against) {
  ordered_json entry = ordered_json::parse(report_as_json(result.report));
  entry["missing_songs"] = result.missing;
  entry["warnings"] = result.report.warnings;
  const PaperFigures* paper = paper_figures(*result.set, result.split);
  if (paper != nullptr) {
    entry["published"] = {{"songs", paper->songs}, {"same_songs", has_papers_songs(result)}};
  }
  if (result.paired) entry["against"] = {{"model", against}, {"songs", result.paired->songs}};
  for (std::size_t metric = 0; metric < kMetricNames.size(); ++metric) {
    const std::string name(kMetricNames[metric]);
    entry[name]["f1_interval"] = json_of(result.f1[metric].interval);
    if (paper != nullptr && paper->f1_percent[metric] > 0) entry["published"][name] = paper->f1_percent[metric] / 100;
    if (!result.paired) continue;
    entry["against"][name] = {{"f1", result.paired->other_f1[metric].mean},
                              {"gain", result.paired->gain[metric].mean},
                              {"gain_interval", json_of(result.paired->gain[metric].interval)},
                              {"p", result.paired->p_value[metric]}};
  }
  return entry;
}

}  // namespace

Benchmark run_benchmark(const BenchmarkRequest& request, const Config& config, Split split) {
  Benchmark benchmark{request.model, request.against};
  add_split(benchmark, request, config, split);
  if (benchmark.sets.empty() && benchmark.notes_per_minute.empty()) {
    fail("{}: no set has songs to score in the {} split", request.config.path.string(), request.split);
  }
  if (request.with_train && split != Split::kTrain) add_split(benchmark, request, config, Split::kTrain);
  return benchmark;
}

std::string benchmark_as_json(const Benchmark& benchmark) {
  ordered_json sets;
  for (const SetResult& result : benchmark.sets) sets[result.name] = json_of(result, benchmark.against);
  for (const auto& [name, rate] : benchmark.notes_per_minute) sets[name]["notes_per_minute"] = rate;
  for (const std::string& name : benchmark.absent) sets[name]["absent"] = true;
  return sets.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace neume
