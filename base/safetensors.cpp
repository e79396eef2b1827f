#include "base/safetensors.h"

#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string_view>

#include "base/failures.h"
#include "base/files.h"

namespace neume {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

using HeaderLength = std::uint64_t;
constexpr HeaderLength kMaxHeaderBytes = 2 << 20;
constexpr std::int64_t kMaxDataBytes = std::int64_t{16} << 30;
constexpr const char* kMetadataKey = "__metadata__";

template <typename Stored>
std::vector<float> decode(std::string_view bytes) {
  if (bytes.size() % sizeof(Stored) != 0) fail("a tensor's bytes do not fit its type");
  std::vector<float> values(bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored value;
    hwy::CopyBytes<sizeof(Stored)>(&bytes[i * sizeof(Stored)], &value);
    values[i] = hwy::ConvertScalarTo<float>(value);
  }
  return values;
}

template <typename Stored>
void encode(const std::vector<float>& values, std::string& bytes) {
  for (const float value : values) {
    const auto stored = hwy::ConvertScalarTo<Stored>(value);
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof(Stored));
  }
}

std::vector<float> decode(const std::string& type, std::string_view bytes) {
  if (type == "F32") return decode<float>(bytes);
  if (type == "F16") return decode<hwy::float16_t>(bytes);
  if (type == "BF16") return decode<hwy::bfloat16_t>(bytes);
  if (type == "I64") return decode<std::int64_t>(bytes);
  fail("tensors of type {} are not supported", type);
}

std::int64_t size_in(const nlohmann::json& value) {
  if (!value.is_number_unsigned() || value.get<std::int64_t>() < 0) fail("a size in its header is not a whole number");
  return value;
}

Array parse_array(const std::string& name, const nlohmann::json& entry, std::string_view data) {
  const std::size_t begin = size_in(entry.at("data_offsets").at(0)), end = size_in(entry.at("data_offsets").at(1));
  if (begin > end || end > data.size()) fail("truncated: tensor {} ends past the end of the file", name);
  Array array{{}, decode(entry.at("dtype"), data.substr(begin, end - begin))};
  double count = 1;  // A double cannot wrap around to the right answer.
  for (const auto& extent : entry.at("shape")) count *= static_cast<double>(array.shape.emplace_back(size_in(extent)));
  if (count != static_cast<double>(array.values.size()))
    fail("tensor {} does not hold as much as its shape says", name);
  return array;
}

nlohmann::json read_header(FileReader& reader) {
  HeaderLength length = 0;
  const std::string start = reader.take(sizeof(length) + 1);
  if (start.size() <= sizeof(length) || start.back() != '{') fail("not a safetensors file");
  std::memcpy(&length, start.data(), sizeof(length));
  if (length > kMaxHeaderBytes) fail("its header claims {} bytes; the limit is {}", length, kMaxHeaderBytes);
  const std::string text = '{' + reader.take(std::max<HeaderLength>(length, 1) - 1);
  if (text.size() < length) fail("truncated: the file ends inside its header");
  return nlohmann::json::parse(text);
}

Safetensors parse(FileReader reader) {
  const nlohmann::json header = read_header(reader);
  std::int64_t data_bytes = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadataKey) data_bytes = std::max(data_bytes, size_in(entry.at("data_offsets").at(1)));
  }
  if (data_bytes > kMaxDataBytes) fail("its tensors claim {} bytes; the limit is {}", data_bytes, kMaxDataBytes);
  const std::string data = reader.take(data_bytes);
  Safetensors file;
  std::size_t values = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      file.metadata = entry.get<decltype(file.metadata)>();
    } else {
      values += (file.arrays[name] = parse_array(name, entry, data)).values.size();
      if (values > data.size() / 2) fail("its tensors overlap");
    }
  }
  return file;
}

}  // namespace

Safetensors read_safetensors(const std::filesystem::path& path) {
  try {
    return naming(path.string(), [&] { return parse(FileReader(path)); });
  } catch (const nlohmann::json::exception& error) {
    fail("{}: damaged safetensors header: {}", path.string(), error.what());
  }
}

void write_safetensors(const std::filesystem::path& path, const Safetensors& file, Storage storage) {
  nlohmann::json header = {{kMetadataKey, file.metadata}};
  std::string data;
  for (const auto& [name, array] : file.arrays) {
    const bool half = storage == Storage::kFloat16 && array.shape.size() > 1;
    const std::size_t begin = data.size();
    (half ? encode<hwy::float16_t> : encode<float>)(array.values, data);
    header[name] = {{"dtype", half ? "F16" : "F32"}, {"shape", array.shape}, {"data_offsets", {begin, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the data.
  const HeaderLength length = text.size();
  write_file(path, std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + text + data);
}

}  // namespace neume
