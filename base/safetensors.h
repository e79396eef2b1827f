#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace neume {

/// A row-major array on the host.
struct Array {
  std::vector<std::int64_t> shape;
  std::vector<float> values;

  bool operator==(const Array&) const = default;
};

using Arrays = std::map<std::string, Array>;

struct Safetensors {
  Arrays arrays;
  std::map<std::string, std::string> metadata;
};

/// How values are stored in a file.
enum class Storage { kFloat32, kFloat16 };

/// Reads a file of F32, F16, BF16 or I64 tensors, as floats. Every size in the header is checked against the file.
Safetensors read_safetensors(const std::filesystem::path& path);

/// With `kFloat16`, vectors stay F32: they are few, and hold the variances that fp16 would overflow or flush.
void write_safetensors(const std::filesystem::path& path, const Safetensors& file, Storage storage);

}  // namespace neume
