#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

/// The matrix product under the CQT's filter bank and every CPU network layer.
namespace neume::cpu {

/// How values are multiplied. Results are always floats.
enum class Arithmetic {
  kFloat32,
  kBfloat16,  ///< Emulated, slowly, where the processor lacks it.
  kInt16,     ///< Each row of inputs and of weights is scaled to a fixed length, and rounded.
};

/// The fastest on the instruction set in use, for a matrix of this shape.
Arithmetic fastest_arithmetic(std::size_t inputs, std::size_t outputs);

/// Rows that start `stride` values apart. They may overlap.
template <typename T>
struct Rows {
  T* data = nullptr;
  std::size_t stride = 0;

  T* operator[](std::size_t row) const { return data + row * stride; }
  operator Rows<const T>() const { return {data, stride}; }
};

/// A stretch of a matrix's inputs, which is read at `offset` from the start of each row.
struct InputRun {
  std::ptrdiff_t offset = 0;
  std::size_t first = 0, count = 0;
};

/// output = weights * input + bias, then ReLU if asked for, then plus the residual.
struct Product {
  std::size_t rows = 0;
  Rows<const float> input;  ///< From `Matrix::pack`, which `kFloat32` can do without.
  Rows<float> output;
  const float* residual = nullptr;  ///< Laid out as `output`, and may be `output`.
  bool relu = false;
  /// For `kFloat32` alone: gathers each row from these runs, and takes the inputs that they leave out as zeros.
  std::optional<std::span<const InputRun>> runs;
};

/// Weights and a bias, packed in panels of adjacent outputs for the instruction set that was in use when they were
/// made.
class Matrix {
 public:
  virtual ~Matrix() = default;

  /// The outputs in each panel but the last: a whole number of vectors.
  virtual std::size_t panel_width() const = 0;

  /// The floats of space that a packed row takes.
  virtual std::size_t packed_size() const = 0;

  /// Multiplies each row by `gate`, if there is one, and writes it to `space` in the form that `multiply` reads.
  /// Returns those rows, or `input` if that would only copy it.
  virtual Rows<const float> pack(Rows<const float> input, std::size_t rows, const float* gate, float* space) const = 0;

  /// Computes the outputs of one panel into the start of each output row.
  virtual void multiply_panel(const Product& product, std::size_t panel) const = 0;

  virtual void multiply(const Product& product) const = 0;
};

/// `weights` is [outputs, inputs] and `bias` is [outputs].
std::unique_ptr<Matrix> make_matrix(std::span<const float> weights, std::span<const float> bias,
                                    Arithmetic arithmetic = Arithmetic::kFloat32);

}  // namespace neume::cpu
