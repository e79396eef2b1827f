#include "export/graph.h"

#include <limits>

#include "base/installation.h"
#include "export/onnx.pb.h"

namespace neume {
namespace {

constexpr int kIrVersion = 8;
constexpr int kOperatorSet = 17;

void describe_value(onnx_file::ValueInfo& info, const std::string& name, const OnnxGraph::Shape& shape) {
  info.set_name(name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx_file::FLOAT);
  for (const auto& axis : shape) {
    auto& dimension = *type.mutable_shape()->add_dim();
    if (const int* length = std::get_if<int>(&axis)) {
      dimension.set_dim_value(*length);
    } else {
      dimension.set_dim_param(std::get<std::string>(axis));
    }
  }
}

onnx_file::Tensor& add_constant(onnx_file::Model& model, const std::string& name, onnx_file::ElementType type,
                                const OnnxGraph::Integers& shape) {
  auto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(type);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  return tensor;
}

}  // namespace

OnnxGraph::OnnxGraph(const std::string& name) : model_(std::make_unique<onnx_file::Model>()) {
  model_->set_ir_version(kIrVersion);
  model_->add_opset_import()->set_version(kOperatorSet);
  model_->set_producer_name("neume");
  model_->set_producer_version(version());
  model_->mutable_graph()->set_name(name);
}

OnnxGraph::~OnnxGraph() = default;

OnnxGraph::Value OnnxGraph::input(const std::string& name, const Shape& shape) {
  describe_value(*model_->mutable_graph()->add_input(), name, shape);
  return name;
}

void OnnxGraph::output(const Value& value, const std::string& name, const Shape& shape) {
  apply("Identity", {value});
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  describe_value(*model_->mutable_graph()->add_output(), name, shape);
}

OnnxGraph::Value OnnxGraph::floats(const Array& array) {
  auto& tensor = add_constant(*model_, new_name("floats"), onnx_file::FLOAT, array.shape);
  tensor.mutable_float_data()->Assign(array.values.begin(), array.values.end());
  return std::string(tensor.name());
}

OnnxGraph::Value OnnxGraph::integers(const Integers& values) {
  auto& tensor = add_constant(*model_, new_name("integers"), onnx_file::INT64, {std::ssize(values)});
  tensor.mutable_int64_data()->Assign(values.begin(), values.end());
  return std::string(tensor.name());
}

OnnxGraph::Value OnnxGraph::apply(const std::string& op, const std::vector<Value>& inputs,
                                  const Attributes& attributes) {
  auto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(op);
  for (const Value& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    auto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* list = std::get_if<Integers>(&value)) {
      attribute.set_type(onnx_file::Attribute::INTS);
      attribute.mutable_ints()->Assign(list->begin(), list->end());
    } else {
      attribute.set_type(onnx_file::Attribute::INT);
      attribute.set_i(std::get<std::int64_t>(value));
    }
  }
  Value result = new_name(op);
  node.add_output(result);
  return result;
}

OnnxGraph::Value OnnxGraph::to_float(const Value& value) {
  return apply("Cast", {value}, {{"to", std::int64_t{onnx_file::FLOAT}}});
}

OnnxGraph::Value OnnxGraph::pad(Value value, int axes, int axis, int before, int after) {
  if (before > 0 || after > 0) {
    Integers pads(2 * axes);
    pads[axis] = std::max(before, 0);
    pads[axes + axis] = std::max(after, 0);
    value = apply("Pad", {value, integers(pads)});
  }
  // Pad can cut too, but not in every runtime.
  if (before >= 0 && after >= 0) return value;
  const int end = after < 0 ? after : std::numeric_limits<int>::max();
  return apply("Slice", {value, integers({std::max(-before, 0)}), integers({end}), integers({axis})});
}

std::string OnnxGraph::finish(const std::map<std::string, std::string>& metadata) {
  for (const auto& [key, value] : metadata) {
    auto& entry = *model_->add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model_->SerializeAsString();
}

}  // namespace neume
