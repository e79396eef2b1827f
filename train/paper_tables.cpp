#include "train/paper_tables.h"

#include <fmt/ranges.h>

#include "notes/text.h"
#include "train/paper_figures.h"

namespace neume {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array kTableMetrics{kOnsetPitchOffset, kOnsetPitch, kOnset};
constexpr std::array kToleranceMetrics{kOnset, kWideOnset};

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : on_one_line(text)) {
    if (std::string_view("\\`*_[]<>|&~$").contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown_table(std::string_view title, const Cells& header, const std::vector<Cells>& rows) {
  if (rows.empty()) return {};
  const auto line = [](const Cells& cells) { return fmt::format("| {} |\n", fmt::join(cells, " | ")); };
  std::string text = fmt::format("\n## {}\n\n{}{}", title, line(header), line(Cells(header.size(), "---")));
  for (const Cells& row : rows) text += line(row);
  return text;
}

std::string percent_cell(const Figure& figure) {
  std::string mean = fmt::format("{:.2f}", 100 * figure.mean);
  if (!figure.interval) return mean;
  return fmt::format("{} ({:.1f} to {:.1f})", mean, 100 * figure.interval->low, 100 * figure.interval->high);
}

std::string published_cell(double percent) { return percent > 0 ? fmt::format("{:g}", percent) : "-"; }

/// Marks a row that stands beside published figures for other songs than its own.
std::string songs_cell(const SetResult& result, std::size_t songs) {
  const PaperFigures* paper = paper_figures(*result.set, result.split);
  if (paper == nullptr || (has_papers_songs(result) && songs == paper->songs)) return std::to_string(songs);
  return fmt::format("**{}, not the paper's {}**", songs, paper->songs);
}

std::string table_of_sets(std::string_view title, const Benchmark& benchmark, std::span<const Metric> metrics) {
  Cells header{"Set", "Songs"};
  for (const Metric metric : metrics) header.emplace_back(kMetricNames[metric]);
  header.emplace_back("Published");
  std::vector<Cells> rows;
  for (const SetResult& result : benchmark.sets) {
    Cells& row = rows.emplace_back(Cells{escape_markdown(result.name), songs_cell(result, result.report.songs.size())});
    const PaperFigures* paper = paper_figures(*result.set, result.split);
    Cells published;
    for (const Metric metric : metrics) {
      row.push_back(percent_cell(result.f1[metric]));
      if (paper != nullptr) published.push_back(published_cell(paper->f1_percent[metric]));
    }
    row.push_back(fmt::to_string(fmt::join(published, " / ")));
  }
  return markdown_table(title, header, rows);
}

std::string table_of_methods(std::string_view title, const Benchmark& benchmark, std::string_view set) {
  std::vector<Cells> rows;
  const auto add = [&](Cells row, const auto& figures, auto cell) {
    for (const Metric metric : kTableMetrics) row.push_back(cell(figures[metric]));
    rows.push_back(std::move(row));
  };
  const PaperFigures* paper = nullptr;
  for (const SetResult& result : benchmark.sets) {
    if (result.set->published != set || result.split != Split::kTest) continue;
    paper = paper_figures(*result.set, result.split);
    add({escape_markdown(benchmark.model), songs_cell(result, result.report.songs.size())}, result.f1, percent_cell);
    if (!result.paired) continue;
    add({escape_markdown(benchmark.against), songs_cell(result, result.paired->songs)}, result.paired->other_f1,
        percent_cell);
  }
  if (paper == nullptr) return {};
  add({"EfficientNet-b0, published", std::to_string(paper->songs)}, paper->f1_percent, published_cell);
  for (const PaperRival& rival : kPaperRivals) {
    if (rival.set != set) continue;
    add({fmt::format("{}, published", rival.method), std::to_string(paper->songs)}, rival.f1_percent, published_cell);
  }
  return markdown_table(title, {"Method", "Songs", "COnPOff", "COnP", "COn"}, rows);
}

std::string table_of_gains(const Benchmark& benchmark) {
  std::vector<Cells> rows;
  for (const SetResult& result : benchmark.sets) {
    for (const Metric metric : kTableMetrics) {
      if (!result.paired) continue;
      const PairedTest& test = *result.paired;
      rows.push_back({escape_markdown(result.name), std::to_string(test.songs), std::string(kMetricNames[metric]),
                      percent_cell(test.other_f1[metric]), percent_cell(test.gain[metric]),
                      fmt::format("{:.4f}", test.p_value[metric])});
    }
  }
  return markdown_table("Paired with " + escape_markdown(benchmark.against),
                        {"Set", "Songs", "Metric", "Its F1", "Gain over it", "p"}, rows);
}

std::string table_of_false_notes(const Benchmark& benchmark) {
  std::vector<Cells> rows;
  rows.reserve(benchmark.notes_per_minute.size());
  for (const auto& [name, rate] : benchmark.notes_per_minute) {
    rows.push_back({escape_markdown(name), fmt::format("{:.2f}", rate)});
  }
  return markdown_table("Where nobody sings", {"Set", "Notes a minute"}, rows);
}

std::string list_of_conditions(const Benchmark& benchmark) {
  std::string text;
  for (const SetResult& result : benchmark.sets) {
    Cells conditions;
    for (const auto& [name, value] : result.report.conditions)
      conditions.push_back(name + ": " + escape_markdown(value));
    text += fmt::format("- {}. {}\n", escape_markdown(result.name), fmt::join(conditions, "; "));
    if (!result.missing.empty()) {
      text += fmt::format("  - Missing, and left out: {}\n",
                          escape_markdown(fmt::to_string(fmt::join(result.missing, ", "))));
    }
    for (const std::string& warning : result.report.warnings) text += "  - Warning: " + escape_markdown(warning) + '\n';
  }
  for (const std::string& name : benchmark.absent)
    text += fmt::format("- {}. Not scored: none of its songs was found\n", escape_markdown(name));
  return text.empty() ? text : "\n## Conditions\n\n" + text;
}

}  // namespace

std::string benchmark_as_markdown(const Benchmark& benchmark) {
  return fmt::format(
             "# Benchmark of {}\n\nF1 in percent: the mean over songs, and its 95% bootstrap interval. Published "
             "figures are "
             "Wang and Jang's (2021),\nwith no shift of the labels. They compare with a row only if it has the paper's "
             "songs.\n",
             escape_markdown(benchmark.model)) +
         table_of_sets("Table 2: onsets within 50 ms", benchmark, kTableMetrics) +
         table_of_sets("Table 3: onsets within 50 and 100 ms", benchmark, kToleranceMetrics) +
         table_of_methods("Table 4: methods on MIR-ST500's test split", benchmark, "mir-st500") +
         table_of_methods("Table 5: methods on ISMIR2014", benchmark, "ismir2014") + table_of_gains(benchmark) +
         table_of_false_notes(benchmark) + list_of_conditions(benchmark);
}

}  // namespace neume
