#include "train/log/metrics_log.h"

#include <absl/crc/crc32c.h>
#include <fmt/format.h>

#include <bit>
#include <chrono>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.h"
#include "train/log/event.pb.h"

namespace neume {
namespace {

using tensorboard::Event;

double unix_time_s() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <typename Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

/// A TFRecord is its length and its bytes, each followed by a masked CRC-32C.
std::string event_record(Event event, int step) {
  const auto checked = [](const std::string& bytes) {
    return bytes + little_endian(std::rotr(static_cast<std::uint32_t>(absl::ComputeCrc32c(bytes)), 15) + 0xa282ead8U);
  };
  event.set_wall_time(unix_time_s());
  event.set_step(step);
  const std::string bytes = event.SerializeAsString();
  return checked(little_endian<std::uint64_t>(bytes.size())) + checked(bytes);
}

void append_to(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream out(path, std::ios::app | std::ios::binary);
  if (!(out << bytes << std::flush)) fail_to_write(path.string());
}

/// Also leaves out a line that was cut short.
std::string lines_up_to(int step, const std::filesystem::path& path) {
  std::istringstream lines(std::filesystem::exists(path) ? read_file(path) : "");
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (entry.contains("step") && entry["step"] <= step) kept += line + "\n";
  }
  return kept;
}

}  // namespace

MetricsLog::MetricsLog(const std::filesystem::path& folder, int step)
    : lines_(folder / kLines), events_(folder / fmt::format("events.out.tfevents.{:.3f}.neume", unix_time_s())) {
  write_file(lines_, lines_up_to(step, lines_));
  // TensorBoard reads a folder's files in order of name, and at a start drops what it has from that step on.
  Event version, start;
  version.set_file_version("brain.Event:2");
  start.mutable_session_log()->set_status(Event::SessionLog::START);
  write_file(events_, event_record(version, 0) + event_record(start, step + 1));
}

void MetricsLog::add(int step, const Metrics& metrics) const {
  std::string line = fmt::format(R"({{"step": {})", step);
  Event event;
  for (const auto& [name, figure] : metrics) {
    if (!std::isfinite(figure)) continue;
    line += fmt::format(R"(, "{}": {:.7g})", name, figure);
    Event::Summary::Value& value = *event.mutable_summary()->add_value();
    value.set_tag(name);
    value.set_simple_value(static_cast<float>(figure));
  }
  append_to(lines_, line + "}\n");
  append_to(events_, event_record(event, step));
}

}  // namespace neume
