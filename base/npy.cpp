#include "base/npy.h"

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace neume {
namespace {

constexpr std::string_view kNpyVersion1("\x93NUMPY\x01\x00", 8);
constexpr std::size_t kNpyFieldsAt = 10;

std::string npy_fields_before_shape() {
  return fmt::format("{{'descr': '{}f4', 'fortran_order': False, 'shape': ",
                     std::endian::native == std::endian::little ? '<' : '>');
}

}  // namespace

std::string npy_header(std::size_t rows, std::size_t columns) {
  return fmt::format("{}\x76{}{:<117}\n", kNpyVersion1, '\0',
                     fmt::format("{}({}, {})}}", npy_fields_before_shape(), rows, columns));
}

Array read_npy_matrix(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  if (!bytes.starts_with(kNpyVersion1) || bytes.size() < kNpyFieldsAt) fail("{}: not an .npy file", path.string());
  const std::size_t start =
      kNpyFieldsAt + static_cast<unsigned char>(bytes[8]) + 256UL * static_cast<unsigned char>(bytes[9]);
  const std::string fields = bytes.substr(kNpyFieldsAt, start - kNpyFieldsAt), expected = npy_fields_before_shape();
  std::uint32_t rows = 0, columns = 0;
  char end = 0;
  if (!fields.starts_with(expected) ||
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the size is checked against the file's.
      std::sscanf(&fields[expected.size()], "(%" SCNu32 ", %" SCNu32 "%c", &rows, &columns, &end) != 3 || end != ')') {
    fail("{}: not a float32 matrix in row order; save numpy.ascontiguousarray(matrix, 'float32')", path.string());
  }
  const std::size_t count = std::size_t{rows} * columns;
  if (start > bytes.size() || count > (bytes.size() - start) / sizeof(float))
    fail("{}: it is cut short", path.string());
  Array array{{rows, columns}, std::vector<float>(count)};
  if (count > 0) std::memcpy(array.values.data(), &bytes[start], count * sizeof(float));
  return array;
}

}  // namespace neume
