#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "base/safetensors.h"

/// NumPy's file format, for matrices of float32.
namespace neume {

/// What comes before the values. It is 128 bytes long whatever the shape.
std::string npy_header(std::size_t rows, std::size_t columns);

/// Throws an `Error` that names the file, and says how to save it if it is of another type or layout.
Array read_npy_matrix(const std::filesystem::path& path);

}  // namespace neume
