#include "models/kernel_op.h"

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <torch/csrc/autograd/custom_function.h>

#include <atomic>

#include "models/torch_device.h"

namespace neume {
namespace {

using torch::Tensor;
using torch::autograd::AutogradContext;

/// at::parallel_for is a template, which runs on one thread unless its caller is compiled with the OpenMP that LibTorch
/// was. TensorIterator's loop is compiled into LibTorch.
void for_each_on_torch_threads(std::size_t threads, std::size_t count, const ThreadPool::Body& body) {
  std::atomic<std::size_t> next = 0;
  std::atomic<int> workers = 0;
  const auto work = [&](char**, const std::int64_t*, std::int64_t, std::int64_t) {
    const int worker = workers++;
    for (std::size_t index = next++; index < count; index = next++) body(index, worker);
  };
  if (threads == 1 || count <= 1) return work(nullptr, nullptr, 0, 0);
  const Tensor one_each = torch::empty({static_cast<std::int64_t>(threads)});
  at::TensorIterator::borrowing_nullary_op(one_each).for_each(work, /*grain_size=*/1);
}

struct OpHolder : torch::CustomClassHolder {
  explicit OpHolder(KernelOp held) : op(std::move(held)) {}
  KernelOp op;
};

struct KernelFunction : torch::autograd::Function<KernelFunction> {
  static std::vector<Tensor> forward(AutogradContext* context, at::TensorList inputs, KernelOp* op) {
    KernelCall call{.device = inputs[0].device()};
    std::vector<Tensor> outputs;
    std::vector<Tensor> saved = inputs.vec();
    for (const Tensor& input : inputs) call.inputs.push_back({values_of(input)});
    for (const auto& shape : op->output_shapes) {
      call.outputs.push_back({values_of(outputs.emplace_back(torch::empty(shape, call.device)))});
    }
    for (const std::int64_t size : op->kept_sizes) {
      call.kept.push_back(values_of(saved.emplace_back(torch::empty({size}, call.device))));
    }
    op->run(call);
    context->save_for_backward(std::move(saved));
    context->saved_data["op"] = c10::IValue::make_capsule(c10::make_intrusive<OpHolder>(std::move(*op)));
    return outputs;
  }

  static std::vector<Tensor> backward(AutogradContext* context, std::vector<Tensor> of_outputs) {
    const KernelOp& op = static_cast<const OpHolder&>(*context->saved_data["op"].toCapsule()).op;
    const std::vector<Tensor> saved = context->get_saved_variables();
    const std::size_t inputs = saved.size() - op.kept_sizes.size();
    KernelCall call{.pass = Pass::kBackward, .device = saved[0].device()};
    for (Tensor& gradient : of_outputs) {
      gradient = gradient.contiguous();
      call.outputs.push_back({.gradient = values_of(gradient)});
    }
    std::vector<Tensor> gradients(inputs + 1);  // The last stands for `op`.
    for (std::size_t i = 0; i < inputs; ++i) {
      Operand& input = call.inputs.emplace_back(Operand{values_of(saved[i])});
      if (op.adds_last_input && i == inputs - 1) {
        gradients[i] = of_outputs[0];
      } else if (i > 0 || op.always_finds_first_gradient || context->needs_input_grad(0)) {
        gradients[i] = torch::empty(saved[i].sizes(), call.device);
        input.gradient = values_of(gradients[i]);
      }
    }
    for (const Tensor& kept : std::span(saved).subspan(inputs)) call.kept.push_back(values_of(kept));
    op.run(call);
    return gradients;
  }
};

}  // namespace

Workers torch_workers() {
  const auto threads = static_cast<std::size_t>(at::get_num_threads());
  return {threads, [threads](std::size_t count, const ThreadPool::Body& body) {
            for_each_on_torch_threads(threads, count, body);
          }};
}

std::vector<Tensor> run_op(KernelOp op) {
  std::vector<Tensor> inputs = std::exchange(op.inputs, {});
  for (Tensor& input : inputs) input = input.contiguous();
  return KernelFunction::apply(at::TensorList(inputs), &op);
}

}  // namespace neume
