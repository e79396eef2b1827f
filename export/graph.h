#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/safetensors.h"

namespace neume {

namespace onnx_file {
class Model;
}

/// Builds an ONNX model of operator set 17, whose inputs and outputs are floats.
class OnnxGraph {
 public:
  using Value = std::string;  ///< The name of a tensor in the graph.
  using Integers = std::vector<std::int64_t>;
  using Attributes = std::vector<std::pair<std::string, std::variant<std::int64_t, Integers>>>;
  /// Each axis has a length, or a name if its length is free.
  using Shape = std::vector<std::variant<int, std::string>>;

  explicit OnnxGraph(const std::string& name);
  ~OnnxGraph();

  Value input(const std::string& name, const Shape& shape);
  void output(const Value& value, const std::string& name, const Shape& shape);

  Value floats(const Array& array);
  Value scalar(float value) { return floats({{}, {value}}); }
  Value integers(const Integers& values);
  Value apply(const std::string& op, const std::vector<Value>& inputs, const Attributes& attributes = {});

  Value transpose(const Value& value, const Integers& axes) { return apply("Transpose", {value}, {{"perm", axes}}); }
  Value join(const std::vector<Value>& values, int axis) { return apply("Concat", values, {{"axis", axis}}); }
  Value to_float(const Value& value);
  /// Adds zeros at the ends of one axis of a tensor with `axes` axes; a negative count cuts instead.
  Value pad(Value value, int axes, int axis, int before, int after);

  /// The bytes of the file.
  std::string finish(const std::map<std::string, std::string>& metadata);

 private:
  Value new_name(const std::string& kind) { return kind + "_" + std::to_string(names_++); }

  std::unique_ptr<onnx_file::Model> model_;
  int names_ = 0;
};

}  // namespace neume
